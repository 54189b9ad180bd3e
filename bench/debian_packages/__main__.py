"""Check that `auto` does not change the behavior of Debian source packages.

Each package is built with dpkg-buildflags in four modes: stock, `auto`, every copy forced and every copy rejected.
Its test outcomes on two CPUs, its warnings, its exported symbols and the validity of its debug information must
match the stock build's.
"""

import argparse
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from bench.common.compiler import compute_cache_key, format_plugin_arguments, install_plugin
from bench.common.debian import fetch_debian_source, install_packages
from bench.common.paths import create_work_directory
from bench.common.process import CommandTimeoutError, run_command
from bench.common.table import print_header, print_row
from bench.debian_packages.build import Build, BuildError
from bench.debian_packages.catalog import PACKAGES, Package
from bench.debian_packages.results import BuildResults, collect_results, find_coverage_gaps, find_differences
from bench.debian_packages.toolchain import Toolchain

PLUGIN_ARGUMENTS = {"auto": ["auto"], "forced": ["auto", "auto-force=*"], "rejected": ["auto", "auto-budget=0"]}
TOOL_PACKAGES = ["binutils", "dpkg-dev", "dwz", "elfutils", "llvm", "qemu-user"]
# The modules whose code determines a build's results. Their text is part of the cache key.
RESULT_MODULES = ["build", "dwarf", "elf", "results", "test_runner", "toolchain"]


@dataclass
class PackageReport:
    package: Package
    results_by_mode: dict[str, BuildResults] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def format_cells(self) -> list[object]:
        package, results = self.package, self.results_by_mode
        copy_counts = [results[mode].copy_count if mode in results else "-" for mode in ("auto", "forced")]
        test_runs = results["stock"].test_runs.values() if "stock" in results else []
        passed_counts = ", ".join(f"{run.passed_count}/{len(run.outcomes)}" for run in test_runs) or "-"
        status = f"faults: {len(self.faults)}" if self.faults else "same"
        return [package.name, package.language, package.build_system.name.lower(), *copy_counts, passed_counts, status]


def create_package_directory(package: Package, toolchain: Toolchain) -> Path:
    """The name includes a hash of every input of the stock build, so its results can be cached in the directory."""
    module_texts = [Path(__file__).with_name(f"{module}.py").read_text() for module in RESULT_MODULES]
    tool_versions = run_command(["dpkg-query", "-W", *TOOL_PACKAGES, *package.build_system.dependencies])
    key = compute_cache_key(package, toolchain, toolchain.version, tool_versions, module_texts)
    return create_work_directory(f"packages/{package.name}-{key}")


def check_package(package: Package, toolchain: Toolchain, flags_by_mode: dict[str, list[str]]) -> PackageReport:
    report, directory = PackageReport(package), create_package_directory(package, toolchain)
    stock_cache = directory / "stock.pickle"
    if stock_cache.exists():
        report.results_by_mode["stock"] = pickle.loads(stock_cache.read_bytes())
    for mode, flags in flags_by_mode.items():
        if mode in report.results_by_mode:
            continue
        build = Build(package, toolchain, directory / mode, flags)
        try:
            results = report.results_by_mode[mode] = collect_results(build, flags)
            faults = [*find_coverage_gaps(mode, results), *find_differences(report.results_by_mode["stock"], results)]
        except (BuildError, CommandTimeoutError) as error:
            faults = [str(error)]
        if faults:
            report.faults += (f"{mode}: {fault}" for fault in faults)
            if mode == "stock":
                break
        else:
            shutil.rmtree(build.directory)
            if mode == "stock":
                stock_cache.write_bytes(pickle.dumps(results))
    return report


def install_dependencies(packages: list[Package], gcc: str) -> None:
    dependencies = {*TOOL_PACKAGES, *(name for package in packages for name in package.build_system.dependencies)}
    if gcc == "gcc" and any(package.language == "Fortran" for package in packages):
        dependencies.add("gfortran")
    install_packages(dependencies)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench packages", description=__doc__)
    parser.add_argument("--gcc", default="gcc", help="the compiler, which may be a cross compiler for AArch64")
    parser.add_argument("--optimize", default="2", metavar="LEVEL", help="the -O level (default: 2)")
    parser.add_argument("--flags", default="", help="extra flags for every build, as in --flags=-gdwarf-4")
    parser.add_argument("--mode", action="append", choices=["stock", *PLUGIN_ARGUMENTS], help="only this and stock")
    parser.add_argument("--jobs", type=int, default=1, help="packages to check in parallel (default: 1)")
    known_names = [package.name for package in PACKAGES]
    parser.add_argument("names", nargs="*", metavar="PACKAGE", help=", ".join(known_names))
    options = parser.parse_args()
    if unknown_names := set(options.names) - set(known_names):
        parser.error(f"unknown package: {', '.join(sorted(unknown_names))}")
    if not shutil.which(options.gcc):
        parser.error(f"--gcc {options.gcc} is not an executable")
    if options.jobs < 1:
        parser.error(f"--jobs must be at least 1, got {options.jobs}")
    return options


def main() -> int:
    options = parse_options()
    toolchain = Toolchain(options.gcc, (f"-O{options.optimize}", *options.flags.split()))
    default_packages = [package for package in PACKAGES if package.is_cross_default or not toolchain.is_cross]
    packages = [package for package in PACKAGES if package.name in options.names] or default_packages
    install_dependencies(packages, options.gcc)
    for package in packages:
        if not toolchain.find_driver(package.language):
            sys.exit(f"{package.name}: no {package.language} driver matches --gcc {options.gcc}")
        # Downloading takes apt's lock, so it cannot run in the parallel jobs.
        fetch_debian_source(package.name)
    plugin_flags = install_plugin(options.gcc)
    flags_by_mode: dict[str, list[str]] = {"stock": []}
    for mode in options.mode or PLUGIN_ARGUMENTS:
        if mode != "stock":
            flags_by_mode[mode] = [*plugin_flags, *format_plugin_arguments(*PLUGIN_ARGUMENTS[mode])]

    tests_title = f"Stock's tests passed ({', '.join(toolchain.emulators)})"
    print_header("Package", "Language", "Build system", "Copies", "Forced copies", tests_title, "Result")
    failed_reports = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for report in pool.map(lambda package: check_package(package, toolchain, flags_by_mode), packages):
            print_row(report.format_cells())
            if report.faults:
                failed_reports.append(report)
    for report in failed_reports:
        directory = create_package_directory(report.package, toolchain)
        print(f"\n{report.package.name} (failed builds and their logs are in {directory}):")
        print(*(f"- {fault}" for fault in report.faults), sep="\n")
    return 1 if failed_reports else 0


if __name__ == "__main__":
    sys.exit(main())
