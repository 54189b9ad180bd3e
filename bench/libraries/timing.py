"""Times the builds of a library against each other, and compares their output.

Terms:
- baseline: the -O2 build without the plugin.
- noise: the baseline timed a second time under another name, which shows the variation between runs.
- speedup: the baseline's CPU time divided by a build's, each the minimum over the repeats.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from bench.common.process import ProcessResult, run_timed
from bench.libraries.builder import Build
from bench.libraries.recipes import Library

BASELINE = "baseline"
NOISE = "noise"
CPU_LEVELS = ["baseline", "x86-64-v2", "x86-64-v3", "x86-64-v4"]
WORKLOAD_TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Measurement:
    library: Library
    builds: Mapping[str, Build]
    cpu_seconds: Mapping[str, float]
    # For each build and for NOISE, the conditions under which its output differed from the baseline's.
    mismatches: Mapping[str, list[str]]

    def compute_speedup(self, build_name: str) -> float:
        return self.cpu_seconds[BASELINE] / self.cpu_seconds[build_name]


def run_workload(build: Build, cpu_level: str | None = None) -> ProcessResult:
    variables = {"CLONESCAN_CPU": cpu_level} if cpu_level else {}
    return run_timed([build.workload, "time"], timeout_seconds=WORKLOAD_TIMEOUT_SECONDS, variables=variables)


def measure_library(
    library: Library, builds: Mapping[str, Build], repeat_count: int, exact_build_names: set[str]
) -> Measurement:
    """The output of each build in `exact_build_names` is also checked at each of CPU_LEVELS."""
    timed_builds = {**builds, NOISE: builds[BASELINE]}
    names = list(timed_builds)
    runs: dict[str, list[ProcessResult]] = {name: [] for name in names}
    for repeat_index in range(repeat_count):
        # Rotate the order, so that periodic load does not always affect the same build.
        first_index = repeat_index % len(names)
        for name in names[first_index:] + names[:first_index]:
            runs[name].append(run_workload(timed_builds[name]))

    expected = runs[BASELINE][0].stdout
    mismatches = {name: ["natively"] if any(run.stdout != expected for run in runs[name]) else [] for name in names}
    for name in exact_build_names & builds.keys():
        mismatches[name] += [
            f"under CLONESCAN_CPU={cpu_level}"
            for cpu_level in CPU_LEVELS
            if run_workload(builds[name], cpu_level).stdout != expected
        ]
    cpu_seconds = {name: min(run.cpu_seconds for run in runs[name]) for name in names}
    return Measurement(library, builds, cpu_seconds, mismatches)
