"""Build all of stress-ng with only CFLAGS changed, then verify and time each pruned or tuned build.

Terms: a stressor is one of stress-ng's workloads, and its rate is the number of its operations per second.
"""

import json
import os
import re
import shlex
import shutil
import time
from pathlib import Path
from statistics import geometric_mean

from bench.common.compiler import install_plugin, measure_text_size
from bench.common.debian import fetch_debian_source
from bench.common.paths import CLONESCAN, create_work_directory
from bench.common.process import run_command
from bench.common.steps import run_selected_steps
from bench.common.table import print_header, print_row

PLUGIN_ARGUMENTS = {"stock": ["record"], "prune": ["record", "prune"], "marginal": ["record", "prune=marginal"]}
BUILD_NAMES = [*PLUGIN_ARGUMENTS, "tuned"]
STRESSORS = ["cpu", "vm", "matrix", "matrix-3d", "memrate", "memthrash", "stream", "vecmath", "vecfp", "vecshuf", "fma"]
# These options reduce a stressor's working set.
SIZE_OPTIONS = {
    "vm": ["--vm-bytes", "4M"],
    "memrate": ["--memrate-bytes", "4M"],
    "stream": ["--stream-l3-size", "1M"],
    "matrix-3d": ["--matrix-3d-size", "32"],
}
# The rate of memthrash varies threefold between runs of one build.
TIMED_STRESSORS = [stressor for stressor in STRESSORS if stressor != "memthrash"]
EMULATED_CPUS = ["qemu64", "Nehalem", "SandyBridge", "Haswell"]
OUTPUT_DIRECTORY = create_work_directory("stress-ng")


def rebuild_cloned_units(source_directory: Path, build_name: str, flags: list[str]) -> Path:
    """Recompile the units that use target_clones with `flags`, and return a copy of the linked program."""
    for source in source_directory.glob("*.c"):
        if "TARGET_CLONES" in source.read_text(errors="replace"):
            source.with_suffix(".o").unlink(missing_ok=True)
    job_count = os.environ.get("JOBS", os.cpu_count())
    run_command(["env", f"CFLAGS={' '.join(flags)}", "make", f"-j{job_count}"], source_directory)
    return Path(shutil.copy(source_directory / "stress-ng", OUTPUT_DIRECTORY / build_name))


def get_stressor_command(build_name: str, stressor: str) -> list[str]:
    return [str(OUTPUT_DIRECTORY / build_name), f"--{stressor}", "1", *SIZE_OPTIONS.get(stressor, [])]


def run_stressor(build_name: str, stressor: str, *options: str, cpu: str | None = None) -> str:
    emulator = ["qemu-x86_64", "-cpu", cpu] if cpu else []
    return run_command([*emulator, *get_stressor_command(build_name, stressor), "--stdout", *options], OUTPUT_DIRECTORY)


def measure_rate(build_name: str, stressor: str) -> float:
    output = run_stressor(build_name, stressor, "--timeout", "1", "--metrics")
    if not (metrics := re.search(rf"metrc: \S+ {stressor} +(\d+) +([\d.]+)", output)):
        raise RuntimeError(f"build {build_name} printed no metrics for stressor {stressor}:\n{output}")
    return int(metrics[1]) / float(metrics[2])


def tune_plan(source_directory: Path) -> Path:
    """Tune on the operations that each stressor of the stock build completes in 0.25 s, and return the plan."""
    rebuild_cloned_units(source_directory, "trial", install_plugin("gcc", "trial"))
    commands = []
    for stressor in TIMED_STRESSORS:
        operation_count = max(1, round(measure_rate("stock", stressor) / 4))
        options = [f"--{stressor}-ops", str(operation_count), "--quiet"]
        commands.append(shlex.join([*get_stressor_command("trial", stressor), *options]))
    plan = OUTPUT_DIRECTORY / "clonescan.plan"
    output = run_command([CLONESCAN, "tune", "-o", plan, "--", "sh", "-c", " && ".join(commands)], OUTPUT_DIRECTORY)
    plan.with_suffix(".txt").write_text(output)
    return plan


def measure_advised_targets(source_directory: Path) -> None:
    """Build with the report's first advised target list, and print its predicted and measured savings."""
    report = json.loads(run_command([CLONESCAN, "report", "--format=json", OUTPUT_DIRECTORY / "stock"]))
    advice = report["advice"][0]["lists"][0]
    header = source_directory / "core-target-clones.h"
    original_text, original_stat = header.read_text(), header.stat()

    def write_header(text: str) -> None:
        header.write_text(text)
        # With the original timestamp, make does not rebuild every unit.
        os.utime(header, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))

    targets = ", ".join(f'"{target}"' for target in advice["targets"])
    try:
        write_header(
            f"{original_text}\n#undef TARGET_CLONES\n#define TARGET_CLONES __attribute__((target_clones({targets})))\n"
        )
        text_size = measure_text_size(
            rebuild_cloned_units(source_directory, "advised", install_plugin("gcc", "record"))
        )
    finally:
        write_header(original_text)
    print_row(["advised list", text_size, ""])
    saved_bytes = measure_text_size(OUTPUT_DIRECTORY / "stock") - text_size
    print(f"\nPredicted saving: {advice['saves_bytes']:,} bytes. Measured saving: {saved_bytes:,} bytes.")


def create_builds() -> None:
    source_directory = fetch_debian_source("stress-ng", "trixie")
    # An untimed full build, so that each timed build compiles the same units.
    if not (source_directory / "stress-ng").exists():
        rebuild_cloned_units(source_directory, "stock", [])
    print_header("Build", ".text bytes", "Seconds to rebuild the units with clones")
    for build_name in BUILD_NAMES:
        arguments = PLUGIN_ARGUMENTS.get(build_name) or ["record", f"plan={tune_plan(source_directory)}"]
        flags = install_plugin("gcc", *arguments)
        start_time = time.perf_counter()
        program = rebuild_cloned_units(source_directory, build_name, flags)
        print_row([build_name, measure_text_size(program), round(time.perf_counter() - start_time)])
    measure_advised_targets(source_directory)


def verify_builds() -> None:
    for build_name in BUILD_NAMES[1:]:
        for cpu in [None, *EMULATED_CPUS]:
            cpu_name = cpu or "the host CPU"
            for stressor in STRESSORS:
                output = run_stressor(build_name, stressor, "--verify", "--timeout", "1", cpu=cpu)
                if "passed: 1" not in output:
                    raise RuntimeError(f"build {build_name}: stressor {stressor} failed on {cpu_name}:\n{output}")
            print(f"{build_name}: {len(STRESSORS)} stressors pass on {cpu_name}", flush=True)


def time_builds() -> None:
    print_header("Stressor", *BUILD_NAMES[1:])
    speedups = []
    for stressor in TIMED_STRESSORS:
        samples = [[measure_rate(build_name, stressor) for build_name in BUILD_NAMES] for _ in range(3)]
        stock_rate, *other_rates = (max(rates) for rates in zip(*samples, strict=True))
        speedups.append([rate / stock_rate for rate in other_rates])
        print_row([stressor, *speedups[-1]])
    print_row(["geometric mean", *(f"{geometric_mean(column):.3f}" for column in zip(*speedups, strict=True))])


if __name__ == "__main__":
    run_selected_steps("stress_ng", __doc__, {"build": create_builds, "verify": verify_builds, "time": time_builds})
