"""The benchmarks. Each package but `common` is one benchmark, which scripts/bench runs with `python3 -m`."""
