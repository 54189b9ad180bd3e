"""Prints the library benchmark's Markdown tables.

Terms:
- group: the libraries of one summary row: all, tuned or untuned (holdout).
- gain: a speedup minus 1.
"""

from collections.abc import Sequence
from statistics import geometric_mean

from bench.common.table import print_header, print_row
from bench.libraries.timing import BASELINE, NOISE, Measurement

Measurements = Sequence[Measurement]


def group_measurements(measurements: Measurements) -> dict[str, Measurements]:
    tuned = [measurement for measurement in measurements if not measurement.library.is_holdout]
    holdout = [measurement for measurement in measurements if measurement.library.is_holdout]
    return {"All": measurements, "Tuned": tuned, "Untuned": holdout} if tuned and holdout else {"All": measurements}


def format_label(measurement: Measurement) -> str:
    return measurement.library.name + (" (untuned)" if measurement.library.is_holdout else "")


def compute_mean_speedup(group: Measurements, build_name: str) -> float:
    return geometric_mean(measurement.compute_speedup(build_name) for measurement in group)


def print_speedups(measurements: Measurements, build_names: Sequence[str]) -> None:
    print("\nSpeedup over the baseline. Noise is the baseline against itself. \\* marks output that differs.")
    columns = (f"`{name}`" for name in build_names)
    print_header("Library", "Hand-written SIMD", "Fast math", "Baseline, ms", "Noise", *columns)
    timed_names = [NOISE, *build_names]
    for measurement in measurements:
        library = measurement.library
        properties = [format_label(measurement), library.simd_status, "yes" if library.uses_fast_math else "no"]
        speedups = (
            f"{measurement.compute_speedup(name):.3f}" + ("\\*" if measurement.mismatches[name] else "")
            for name in timed_names
        )
        print_row([*properties, round(1000 * measurement.cpu_seconds[BASELINE]), *speedups])
    for title, group in group_measurements(measurements).items():
        means = (f"{compute_mean_speedup(group, name):.3f}" for name in timed_names)
        print_row([f"**{title}**, geometric mean", "", "", "", *means])


def format_costs(group: Measurements, build_names: Sequence[str]) -> list[object]:
    builds = {name: [measurement.builds[name] for measurement in group] for name in [BASELINE, *build_names]}
    sizes = {name: sum(build.text_size for build in builds[name]) for name in builds}
    seconds = {name: sum(build.compile_seconds for build in builds[name]) for name in builds}
    size_increases = (f"{sizes[name] / sizes[BASELINE] - 1:+.0%}" for name in build_names)
    time_ratios = (seconds[name] / seconds[BASELINE] for name in build_names)
    return [sizes[BASELINE], *size_increases, f"{seconds[BASELINE]:.1f}", *time_ratios]


def print_costs(measurements: Measurements, build_names: Sequence[str]) -> None:
    print("\nGrowth of `.text`, and the CPU time of `make` relative to the baseline's.")
    columns = [f"`{name}`" for name in build_names]
    print_header("Library", "`.text`, bytes", *columns, "Compile, s", *columns)
    for measurement in measurements:
        print_row([format_label(measurement), *format_costs([measurement], build_names)])
    for title, group in group_measurements(measurements).items():
        print_row([f"**{title}**, total", *format_costs(group, build_names)])


def format_gain_ratio(group: Measurements, build_name: str, reference_name: str) -> str:
    gain, reference_gain = (compute_mean_speedup(group, name) - 1 for name in (build_name, reference_name))
    if reference_gain <= 0:
        return f"`{reference_name}` has no gain"
    ratio = gain / reference_gain
    return f"{ratio:.0%}" if reference_name == "native" else f"{ratio:.1f} times"


def print_gains(measurements: Measurements, build_name: str, reference_names: Sequence[str]) -> None:
    columns = (f"Relative to `{name}`'s gain" for name in reference_names)
    print_header("Libraries", f"Gain of `{build_name}`", *columns, "Lowest speedup")
    for title, group in group_measurements(measurements).items():
        slowest = min(group, key=lambda measurement: measurement.compute_speedup(build_name))
        gain = f"{compute_mean_speedup(group, build_name) - 1:+.1%}"
        ratios = (format_gain_ratio(group, build_name, name) for name in reference_names)
        print_row([title, gain, *ratios, f"{slowest.compute_speedup(build_name):.3f} ({slowest.library.name})"])


def print_report(measurements: Measurements) -> None:
    build_names = [name for name in measurements[0].builds if name != BASELINE]
    print_speedups(measurements, build_names)
    print_costs(measurements, build_names)
    if "auto" in build_names:
        print_gains(measurements, "auto", [name for name in ("v3", "native") if name in build_names])
