"""Compares the stock and forced builds of GCC's own run tests, from Debian's gcc-12-source package.

Terms:
- run test: a test that GCC's test suite executes, as opposed to only compiling it.
- directive: a DejaGnu comment such as `{ dg-options "-fwrapv" { target x86_64-*-* } }`.
- selector: the optional `{ target ... }` clause of a directive.
- behavior: a program's stdout, and its exit status or terminating signal.
"""

import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.common.paths import create_work_directory
from bench.common.process import (
    CommandError,
    CommandTimeoutError,
    create_environment,
    format_command,
    run_command,
    run_process,
)
from bench.forced_auto.comparison import COMPILE_TIMEOUT_SECONDS, ComparisonResult, Toolchain, list_copied_functions

COMPARED_TESTS = "GCC tests compared"
SOURCE_PACKAGE_DIRECTORY = Path("/usr/src/gcc-12")
# Every test in these directories is a run test, without a dg-do directive.
EXECUTE_DIRECTORIES = ("gcc.c-torture/execute", "gfortran.fortran-torture/execute")
TEST_DIRECTORIES = (*EXECUTE_DIRECTORIES, "gcc.dg", "g++.dg", "c-c++-common", "gfortran.dg")
LANGUAGE_BY_SUFFIX = {".c": "c", ".C": "c++", ".cc": "c++"} | {
    f".{letter}{standard}": "fortran" for letter in "fF" for standard in ("", "90", "95", "03", "08")
}
# GCC 14 and later reject much of the older C without these.
DEFAULT_FLAGS = {"c": ["-std=gnu17", "-fpermissive"], "c++": [], "fortran": []}

C_LOOP = re.compile(r"\b(?:for|while)\s*\(")
# Array expressions compile to loops too.
FORTRAN_LOOP = re.compile(
    r"^[ \t\d]*(?:\w+ *: *)?do\b|forall|dimension|\(:|\b(?:any|all) *\(", re.IGNORECASE | re.MULTILINE
)
UNSUPPORTED_TEST = re.compile(
    # The test needs more than one source file, a profile or a runtime library other than the language's own.
    r"dg-additional-sources|dg-compile-aux-modules|-fprofile|-fsanitize|-fopenmp|-fopenacc|-fcoarray=lib|-fmodules"
    # The test starts processes, signals them or sleeps.
    r"|\b(?:execute_command_line|system|popen|fork|kill|sleep) *\("
    # The test reads the floating-point exception flags, which a copy does not preserve.
    r"|fetestexcept|ieee_get_flag"
    # The test prints its command line, which has the plugin's flags.
    r"|compiler_options",
    re.IGNORECASE,
)
# Tests in these directories need a harness of their own.
UNSUPPORTED_DIRECTORIES = {
    *("asan", "builtins", "coarray", "compat", "guality", "hwasan", "lto", "plugin", "simulate-thread"),
    *("tree-prof", "tsan", "ubsan", "vmx"),
}
IGNORED_FLAG = re.compile(r"-O|-fdump-|-fopt-info|--?save-temps|-W(?![alp],)|-pedantic")

STOCK_TIMEOUT_SECONDS = 5
# Larger than the stock timeout, so that load on the machine is not reported as a fault.
FORCED_TIMEOUT_SECONDS = 60
DETERMINISM_RUN_COUNT = 10


@dataclass(frozen=True)
class GccTest:
    # The path relative to gcc/testsuite.
    name: str
    source: Path
    language: str
    flags: list[str]


@dataclass(frozen=True)
class Behavior:
    termination: str
    stdout: str


def extract_test_suite() -> Path:
    """Return the directory with TEST_DIRECTORIES, extracted once from the source package."""
    archive = next(SOURCE_PACKAGE_DIRECTORY.glob("gcc-*.tar.xz"), None)
    if not archive:
        raise FileNotFoundError(f"no gcc-*.tar.xz in {SOURCE_PACKAGE_DIRECTORY}; install gcc-12-source")
    directory = create_work_directory("src") / archive.name.removesuffix(".tar.xz")
    if not directory.exists():
        partial_directory = create_work_directory(f"src/{directory.name}.partial")
        patterns = [f"*/gcc/testsuite/{name}" for name in TEST_DIRECTORIES]
        run_command(["tar", "-xmf", archive, "--strip-components=3", "--wildcards", *patterns], partial_directory)
        partial_directory.rename(directory)
    return directory


def matches_host(selector: str) -> bool:
    """Whether `selector` may hold on x86-64 Linux. Effective-target keywords are assumed to hold."""
    has_triplet = "-*" in selector
    names_host = bool(re.search(r"x86_64-|(?<![\w*])\*-\*-(?:\*|linux)", selector))
    return "target" not in selector or not has_triplet or names_host != ("!" in selector)


def parse_flags(text: str) -> list[str]:
    """Return the flags of the dg-options and dg-additional-options directives that apply to the host."""
    flags = []
    for options, selector in re.findall(r'dg-(?:additional-)?options\s+\{?\s*"([^"]*)"(.*)', text):
        if "target" not in selector or ("-*" in selector and matches_host(selector)):
            flags += [flag for flag in options.split() if not IGNORED_FLAG.match(flag)]
    return flags


def is_run_test(name: str, text: str) -> bool:
    if directive := re.search(r"dg-do\s+(\w+)(.*)", text):
        return directive[1] == "run" and matches_host(directive[2])
    return name.startswith(EXECUTE_DIRECTORIES) or ("/vect/" in name and bool(re.search(r"\bmain\s*\(", text)))


def collect_tests() -> list[GccTest]:
    """Return the supported run tests that contain a loop, sorted by name."""
    suite_directory = extract_test_suite()
    tests = []
    for source in suite_directory.rglob("*"):
        language, relative_path = LANGUAGE_BY_SUFFIX.get(source.suffix), source.relative_to(suite_directory)
        if not language or not UNSUPPORTED_DIRECTORIES.isdisjoint(relative_path.parts):
            continue
        name, text = str(relative_path), source.read_text(errors="replace")
        loop_pattern = FORTRAN_LOOP if language == "fortran" else C_LOOP
        if is_run_test(name, text) and loop_pattern.search(text) and not UNSUPPORTED_TEST.search(text):
            tests.append(GccTest(name, source, language, parse_flags(text)))
    return sorted(tests, key=lambda test: test.name)


def try_compile(command: list[str], directory: Path) -> str | None:
    """Run `command` in a new `directory`, and record it there. Return the error message if it fails."""
    directory.mkdir()
    (directory / "build.sh").write_text(f"{format_command(command)}\n")
    try:
        run_command(command, directory, COMPILE_TIMEOUT_SECONDS)
    except CommandError as error:
        return str(error)
    return None


def run_program(directory: Path, timeout_seconds: float) -> Behavior:
    try:
        result = run_process(["./test"], directory, timeout_seconds=timeout_seconds, environment=create_environment())
    except CommandTimeoutError:
        return Behavior("timeout", "")
    termination = f"signal {-result.status}" if result.status < 0 else f"exit status {result.status}"
    # The sign of a NaN may differ in a copy.
    return Behavior(termination, result.stdout.replace("-nan", "nan"))


def compare_builds(command: list[str], forced_flags: list[str], directory: Path) -> tuple[str, str | None]:
    """Return the counter to increment, and a description of the fault if there is one."""
    stock_directory, forced_directory = directory / "stock", directory / "forced"
    forced_error = try_compile([*command, *forced_flags], forced_directory)
    if not forced_error and not list_copied_functions(forced_directory / "test"):
        return "GCC tests without a copy", None
    if try_compile(command, stock_directory):
        return "GCC tests skipped: the stock build fails", None
    if forced_error:
        return "GCC tests whose forced build fails", f"only the forced build fails: {forced_error}"
    expected = run_program(stock_directory, STOCK_TIMEOUT_SECONDS)
    if expected.termination == "timeout":
        return "GCC tests skipped: the stock program times out", None
    actual = run_program(forced_directory, FORCED_TIMEOUT_SECONDS)
    if actual == expected:
        return COMPARED_TESTS, None
    if any(run_program(stock_directory, FORCED_TIMEOUT_SECONDS) != expected for _ in range(DETERMINISM_RUN_COUNT)):
        return "GCC tests skipped: the stock program is not deterministic", None
    (stock_directory / "stdout").write_text(expected.stdout)
    (forced_directory / "stdout").write_text(actual.stdout)
    if actual.termination == expected.termination:
        return COMPARED_TESTS, "stdout differs"
    return COMPARED_TESTS, f"stock ends with {expected.termination}, forced with {actual.termination}"


def compare_test(test: GccTest, toolchain: Toolchain, seed: int) -> ComparisonResult:
    level = random.Random(f"{seed}:{test.name}").choice(["-O2", "-O3"])
    flags = ["-w", *DEFAULT_FLAGS[test.language], *test.flags, level]
    command = [toolchain.drivers[test.language], *flags, str(test.source), "-o", "test", "-lm"]
    directory = create_work_directory(f"forced_auto/seed-{seed}") / test.name.replace("/", "_")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    counter_name, fault = compare_builds(command, toolchain.get_forced_flags(), directory)
    if not fault:
        shutil.rmtree(directory)
    faults = [f"{test.name} at {level}: {fault}\n  reproducer: {directory}"] if fault else []
    return ComparisonResult(Counter([counter_name]), faults)
