"""Collects the results of one build, and compares them with the stock build's.

Terms:
- mode: "stock" (no plugin), "auto", "forced" (every copy kept) or "rejected" (every copy discarded).
- coverage gap: a reason why a build's results could not reveal a fault, such as that no test ran.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.debian_packages import elf
from bench.debian_packages.build import Build, BuildError
from bench.debian_packages.dwarf import collect_dwarf_diagnostics
from bench.debian_packages.test_runner import TestRun, install_launchers, run_tests


@dataclass
class BuildResults:
    warnings: Counter[str]
    dynamic_interface: Counter[str]
    dwarf_diagnostics: set[str]
    copy_count: int
    test_runs: dict[str, TestRun]


def collect_results(build: Build, plugin_flags: Sequence[str]) -> BuildResults:
    warnings = build.compile_package()
    paths = list(elf.find_linked_files(build.directory))
    if not paths:
        raise BuildError("the build produced no executable or shared library")
    appended_flags = [*build.toolchain.flags, *plugin_flags]
    for path in paths:
        flags_by_unit = elf.read_compile_flags(path, build.directory)
        if not flags_by_unit or not all(has_expected_flags(flags, appended_flags) for flags in flags_by_unit):
            raise BuildError(f"{path.name} was not compiled with {' '.join(appended_flags)} and Debian's hardening")
    dynamic_interface = Counter(
        f"{path.relative_to(build.directory)}: {entry}" for path in paths for entry in elf.read_dynamic_interface(path)
    )
    diagnostics = {diagnostic for path in paths for diagnostic in collect_dwarf_diagnostics(path)}
    copies = {symbol for path in paths for symbol in elf.list_copies(path)}
    install_launchers(build, filter(elf.is_executable, paths))
    test_runs = {cpu: run_tests(build, emulator) for cpu, emulator in build.toolchain.emulators.items()}
    return BuildResults(warnings, dynamic_interface, diagnostics, len(copies), test_runs)


def find_optimization_level(flags: Sequence[str]) -> str | None:
    return next((flag for flag in reversed(flags) if flag.startswith("-O")), None)


def has_expected_flags(recorded_flags: Sequence[str], appended_flags: Sequence[str]) -> bool:
    """Whether `recorded_flags` have Debian's hardening, and the plugin flags and -O level of `appended_flags`."""
    expected_flags = {"-fstack-protector-strong", *(flag for flag in appended_flags if flag.startswith("-fplugin"))}
    has_same_level = find_optimization_level(recorded_flags) == find_optimization_level(appended_flags)
    return expected_flags <= set(recorded_flags) and has_same_level


def find_coverage_gaps(mode: str, results: BuildResults) -> Iterator[str]:
    for cpu, test_run in results.test_runs.items():
        if not test_run.passed_count:
            yield f"{cpu}: no test passed"
        if test_run.launch_count < len(test_run.outcomes):
            yield f"{cpu}: {len(test_run.outcomes)} tests launched only {test_run.launch_count} programs"
    if mode == "stock" and len({test_run.passed_count for test_run in results.test_runs.values()}) > 1:
        yield "the number of passed tests differs between the two CPUs"
    if not results.dynamic_interface:
        yield "no dynamic symbols or needed libraries were found"
    if mode == "forced" and not results.copy_count:
        yield "found 0 copies, expected at least 1"
    if mode in ("stock", "rejected") and results.copy_count:
        yield f"found {results.copy_count} copies, expected 0"


def find_differences(stock_results: BuildResults, results: BuildResults) -> Iterator[str]:
    for cpu, test_run in results.test_runs.items():
        stock_outcomes = stock_results.test_runs[cpu].outcomes
        for test in sorted(stock_outcomes.keys() | test_run.outcomes.keys()):
            expected, actual = stock_outcomes.get(test, "not run"), test_run.outcomes.get(test, "not run")
            if actual != expected:
                yield f"{cpu}: {test}: {actual}; expected {expected}"
    yield from diff_counters("warning", stock_results.warnings, results.warnings)
    yield from diff_counters("dynamic entry", stock_results.dynamic_interface, results.dynamic_interface)
    yield from sorted(results.dwarf_diagnostics - stock_results.dwarf_diagnostics)


def diff_counters(label: str, expected: Counter[str], actual: Counter[str]) -> Iterator[str]:
    yield from (f"extra {label}: {entry}" for entry in sorted(actual - expected))
    yield from (f"missing {label}: {entry}" for entry in sorted(expected - actual))
