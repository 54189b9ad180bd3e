"""Compare `auto`, with every copy forced, against stock GCC: stdout, traps and exit status must be equal.

The programs are GCC's own C, C++ and Fortran run tests, and generated numeric kernels. The seed selects the
sample of tests, their optimization levels and the kernels. The exit status is 1 if there is a fault, or if a
requested source of programs produced no comparison.
"""

import argparse
import random
import re
import resource
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.common.compiler import find_driver, install_plugin
from bench.common.process import CommandError
from bench.forced_auto.comparison import Toolchain
from bench.forced_auto.gcc_tests import COMPARED_TESTS, collect_tests, compare_test
from bench.forced_auto.kernels import COMPARED_KERNELS, KERNELS_PER_BATCH, compare_batch, compile_driver

DRIVER_NAMES = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
# The x86-64-v3 features, as /proc/cpuinfo spells them.
REQUIRED_CPU_FLAGS = {"avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"}
MAX_FILE_BYTES = 1 << 30


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench forced_auto", description=__doc__)
    parser.add_argument(
        "--gcc", default="gcc", metavar="CC", help="the matching g++ and gfortran are used if they exist"
    )
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: %(default)s")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="parallel comparisons (default: %(default)s)")
    parser.add_argument("--tests", type=int, metavar="N", help="sample N of GCC's tests (default: all)")
    parser.add_argument("--match", default="", metavar="TEXT", help="only GCC tests whose path contains TEXT")
    parser.add_argument(
        "--batches",
        type=int,
        default=100,
        metavar="N",
        help=f"generate N batches of {KERNELS_PER_BATCH} kernels (default: %(default)s)",
    )
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error(f"--jobs must be at least 1, got {options.jobs}")
    if min(options.tests or 0, options.batches) < 0 or options.tests == options.batches == 0:
        parser.error("--tests and --batches must not be negative, and one must be positive")
    return options


def create_toolchain(gcc: str) -> Toolchain:
    drivers = {}
    for language, driver_name in DRIVER_NAMES.items():
        if driver := find_driver(gcc, driver_name):
            drivers[language] = driver
        elif language == "c":
            sys.exit(f"--gcc {gcc} is not an executable")
        else:
            print(f"No {driver_name} driver matches --gcc {gcc}; skipping the {language} programs.", flush=True)
    return Toolchain(drivers, install_plugin(gcc))


def compare_programs(options: argparse.Namespace, pool: ThreadPoolExecutor) -> Counter[str]:
    """Print each fault, and return the summed counters."""
    toolchain = create_toolchain(options.gcc)
    driver = compile_driver(toolchain, options.seed)
    # The batches run while the test suite is extracted.
    collection = pool.submit(collect_tests) if options.tests != 0 else None
    futures = [pool.submit(compare_batch, index, toolchain, driver, options.seed) for index in range(options.batches)]
    counts = Counter({COMPARED_TESTS: 0, COMPARED_KERNELS: 0, "faults": 0})
    if collection:
        tests = [
            test for test in collection.result() if options.match in test.name and test.language in toolchain.drivers
        ]
        counts["GCC tests available"] = len(tests)
        random.Random(options.seed).shuffle(tests)
        futures += [pool.submit(compare_test, test, toolchain, options.seed) for test in tests[: options.tests]]
    for future in futures:
        result = future.result()
        counts.update(result.counts, faults=len(result.faults))
        for fault in result.faults:
            print(f"FAULT {fault}", flush=True)
    return counts


def main() -> int:
    options = parse_options()
    if missing_flags := REQUIRED_CPU_FLAGS - set(re.findall(r"\w+", Path("/proc/cpuinfo").read_text())):
        sys.exit(f"this CPU would not execute x86-64-v3 copies: it lacks {', '.join(sorted(missing_flags))}")
    # Some tests abort on purpose, and a miscompiled one may write without end.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
    pool = ThreadPoolExecutor(options.jobs)
    try:
        counts = compare_programs(options, pool)
    except (CommandError, FileNotFoundError) as error:
        sys.exit(str(error))
    finally:
        pool.shutdown(cancel_futures=True)
    for name, count in sorted(counts.items()):
        print(f"{count:8,} {name}")
    for name, requested_count in ((COMPARED_TESTS, options.tests), (COMPARED_KERNELS, options.batches)):
        if requested_count != 0 and not counts[name]:
            sys.exit(f"0 {name}: expected at least 1")
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
