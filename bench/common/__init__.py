"""Code that several benchmarks use: child processes, directories, compilers, Debian sources and tables."""
