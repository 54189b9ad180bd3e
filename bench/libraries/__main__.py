"""Measure `auto` and a tuned plan on real libraries at -O2, and compare them with rebuilds for newer CPUs.

The exit status is 1 unless those two builds print the baseline's output, natively and under each CLONESCAN_CPU.
The exception is the plan for a library that uses fast math, which is built with `fma`.
Builds are cached. The latest of each, with its dumps and its workload, is libraries/gcc-VERSION/LIBRARY/BUILD
in the work directory.
"""

import argparse
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.common.compiler import compute_cache_key, format_plugin_arguments, install_plugin
from bench.common.debian import install_packages
from bench.common.paths import CLONESCAN, create_work_directory
from bench.common.process import run_command
from bench.libraries.builder import Build, Builder
from bench.libraries.recipes import LIBRARIES, Library
from bench.libraries.report import print_report
from bench.libraries.timing import BASELINE, Measurement, measure_library


@dataclass(frozen=True)
class BuildConfiguration:
    # Takes the library's builder, with which it may make other builds first, and the flags that load the plugin.
    get_flags: Callable[[Builder, list[str]], list[str]]
    uses_plugin: bool = False
    # Whether output that differs from the baseline's is a fault.
    requires_exact_output: bool = False


def tune_plan_flags(builder: Builder, plugin_flags: list[str]) -> list[str]:
    """Tune on the training input, and return the flags for a build with the resulting plan."""
    flags = ["-O2", *plugin_flags, *(format_plugin_arguments("fma") if builder.library.uses_fast_math else [])]
    trial = builder.build_library("trial", [*flags, *format_plugin_arguments("auto", "trial")])
    plan = trial.workload.with_name("clonescan.plan")
    if not plan.exists():
        output = run_command([CLONESCAN, "tune", "-o", plan, "--", trial.workload, "train"])
        plan.with_suffix(".txt").write_text(output)
    return [*flags, *format_plugin_arguments(f"plan={plan}")]


CONFIGURATIONS = {
    BASELINE: BuildConfiguration(lambda *_: ["-O2"]),
    "v3": BuildConfiguration(lambda *_: ["-O2", "-march=x86-64-v3"]),
    "native": BuildConfiguration(lambda *_: ["-O3", "-march=native", "-ffp-contract=off"]),
    "auto": BuildConfiguration(
        lambda _, plugin_flags: ["-O2", *plugin_flags, *format_plugin_arguments("auto")],
        uses_plugin=True,
        requires_exact_output=True,
    ),
    "planned": BuildConfiguration(tune_plan_flags, uses_plugin=True, requires_exact_output=True),
    "o3": BuildConfiguration(lambda *_: ["-O3"]),
    "o3-auto": BuildConfiguration(
        lambda _, plugin_flags: ["-O3", *plugin_flags, *format_plugin_arguments("auto")], uses_plugin=True
    ),
}


def parse_options() -> argparse.Namespace:
    names = [library.name for library in LIBRARIES]
    parser = argparse.ArgumentParser(prog="scripts/bench libraries", description=__doc__)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--tuned", action="store_true", help="exclude the untuned (holdout) libraries")
    parser.add_argument("--gcc", default="gcc", metavar="CC", help="BLAS uses the matching gfortran")
    parser.add_argument(
        "--builds",
        type=lambda text: text.split(","),
        default="v3,native,auto,planned",
        metavar="NAME,...",
        help=f"any of {', '.join(CONFIGURATIONS)}; the baseline is always built (default: %(default)s)",
    )
    parser.add_argument("--repeats", type=int, default=11, metavar="N", help="best of N runs (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="build N libraries in parallel")
    parser.add_argument("--plugin", type=Path, metavar="PATH", help="a libclonescan.so to use without installing")
    parser.add_argument("--flags", type=shlex.split, default=[], help="extra flags for the builds with the plugin")

    # argparse would parse a single compiler flag after --flags as an option of this program.
    arguments = iter(sys.argv[1:])
    options = parser.parse_intermixed_args(
        [f"{argument}={next(arguments, '')}" if argument == "--flags" else argument for argument in arguments]
    )
    if unknown_names := [*(set(options.libraries) - set(names)), *(set(options.builds) - set(CONFIGURATIONS))]:
        parser.error(f"unknown library or build: {', '.join(unknown_names)}")
    if min(options.repeats, options.jobs) < 1:
        parser.error(f"--repeats and --jobs must be at least 1, got {options.repeats} and {options.jobs}")
    if options.plugin and not options.plugin.is_file():
        parser.error(f"--plugin {options.plugin} is not a file")
    options.libraries = [
        library
        for library in LIBRARIES
        if library.name in (options.libraries or names) and not (options.tuned and library.is_holdout)
    ]
    if not options.libraries:
        parser.error("--tuned excludes all of the selected libraries")
    return options


def prepare_plugin(gcc: str, plugin_path: Path | None) -> list[str]:
    """Return the flags that load the plugin at `plugin_path`, or else a newly installed one."""
    if not plugin_path:
        return install_plugin(gcc)
    # Load a copy, so that the plugin can be rebuilt during a run.
    contents = plugin_path.read_bytes()
    copy_path = create_work_directory(f"libraries/plugins/{compute_cache_key(contents)}") / "libclonescan.so"
    if not copy_path.exists() or copy_path.read_bytes() != contents:
        copy_path.write_bytes(contents)
    return [f"-fplugin={copy_path}"]


def requires_exact_output(build_name: str, library: Library) -> bool:
    uses_fma = build_name == "planned" and library.uses_fast_math
    return CONFIGURATIONS[build_name].requires_exact_output and not uses_fma


def install_dependencies(libraries: list[Library], gcc: str) -> None:
    packages = {package for library in libraries for package in library.dependencies}
    # Debian's gfortran belongs to the default compiler.
    install_packages(packages if gcc == "gcc" else packages - {"gfortran"})


def run_benchmark(options: argparse.Namespace) -> list[Measurement]:
    install_dependencies(options.libraries, options.gcc)
    configurations = {name: CONFIGURATIONS[name] for name in [BASELINE, *options.builds]}
    uses_plugin = any(configuration.uses_plugin for configuration in configurations.values())
    plugin_flags = prepare_plugin(options.gcc, options.plugin) if uses_plugin else []

    def build_configurations(builder: Builder) -> dict[str, Build]:
        builds = {}
        for name, configuration in configurations.items():
            extra_flags = options.flags if configuration.uses_plugin else []
            builds[name] = builder.build_library(name, configuration.get_flags(builder, plugin_flags) + extra_flags)
        return builds

    builders = [Builder(library, options.gcc) for library in options.libraries]
    with ThreadPoolExecutor(options.jobs) as pool:
        builds_by_library = list(pool.map(build_configurations, builders))
    measurements = []
    for library, builds in zip(options.libraries, builds_by_library, strict=True):
        exact_build_names = {name for name in configurations if requires_exact_output(name, library)}
        measurements.append(measure_library(library, builds, options.repeats, exact_build_names))
    return measurements


def main() -> None:
    options = parse_options()
    try:
        measurements = run_benchmark(options)
    except RuntimeError as error:
        sys.exit(str(error))
    compiler_version = run_command([options.gcc, "--version"]).splitlines()[0]
    print(f"{compiler_version}, best of {options.repeats} interleaved runs by CPU time.")
    print_report(measurements)
    faults = [
        f"{measurement.library.name}: the output of build {name} differs from the baseline's {', '.join(conditions)}"
        for measurement in measurements
        for name in measurement.builds
        if requires_exact_output(name, measurement.library) and (conditions := measurement.mismatches[name])
    ]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
