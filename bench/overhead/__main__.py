"""Measure the time and memory that each feature costs, through the plugin's and the command's public interfaces.

Steps: `instructions` counts cc1's instructions with each plugin argument; `alternatives` measures other ways to
compare code; `scale` compiles very large units; `commands` times the subcommands of clonescan.
"""

import json
import math
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bench.common.compiler import compute_cache_key, format_plugin_arguments, install_plugin
from bench.common.corpus import TranslationUnit, load_unit
from bench.common.paths import CLONESCAN, PROJECT_ROOT, create_work_directory
from bench.common.process import Command, run_command
from bench.common.steps import run_selected_steps
from bench.common.table import print_header, print_row
from bench.overhead import synthetic_sources

OUTPUT_DIRECTORY = create_work_directory("speed")
SMALL_UNITS = ["common/nlmeans_core", "common/iop_profile"]
# Each of these takes minutes under cachegrind, so it is measured with `record` only.
LARGE_UNITS = ["stress-vecmath", "stress-matrix", "iop/toneequal", "stress-vm"]


class ResourceUsage(NamedTuple):
    wall_seconds: float
    peak_megabytes: float


def count_instructions(compile_command: Command) -> int:
    """Return the number of instructions that cc1 executes for `compile_command`."""
    log = OUTPUT_DIRECTORY / f"count-{compute_cache_key(compile_command)}"
    wrapper = f"valgrind,--tool=cachegrind,--cache-sim=no,--cachegrind-out-file={log}"
    arguments = [argument for argument in compile_command if argument != "-c"]
    run_command([*arguments, "-S", "-o", f"{log}.s", "-wrapper", wrapper], OUTPUT_DIRECTORY)
    return int(log.read_text().rpartition("summary:")[2])


def measure_usage(command: Command, repeat_count: int = 1) -> ResourceUsage:
    """Return the minimum wall time and the minimum peak memory of `repeat_count` runs."""
    wall_seconds, peak_megabytes = [], []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        run_command(["/usr/bin/time", "-o", "peak", "-qf%M", *command], OUTPUT_DIRECTORY)
        wall_seconds.append(time.perf_counter() - start_time)
        peak_megabytes.append(int((OUTPUT_DIRECTORY / "peak").read_text()) / 1024)
    return ResourceUsage(min(wall_seconds), min(peak_megabytes))


def format_overhead(value: float, reference: float) -> str:
    return f"{100 * (value / reference - 1):+.2f}%"


def measure_instructions() -> None:
    plugin_flags = install_plugin("gcc")
    (OUTPUT_DIRECTORY / "empty.c").write_text("")
    load_count = count_instructions(["gcc", "empty.c", *plugin_flags]) - count_instructions(["gcc", "empty.c"])
    print(f"\nLoading the plugin takes {load_count:,} instructions.")
    arguments = ["record", "dump", "warn", "prune"]
    print_header("Unit", "cc1, millions", "Peak memory, `record`", *(f"`{argument}`" for argument in arguments))
    small_units, large_units = ([load_unit(name) for name in names] for names in [SMALL_UNITS, LARGE_UNITS])
    iop_profile = small_units[1]
    plain_unit = TranslationUnit("iop_profile, no clones", iop_profile.write_source_without_clones(), iop_profile.flags)
    for unit in [*small_units, plain_unit, *large_units]:
        commands = [unit.get_compile_command()]
        for argument in arguments if unit in small_units else arguments[:1]:
            commands.append(unit.get_compile_command(*plugin_flags, *format_plugin_arguments(argument)))
        with ThreadPoolExecutor(2) as pool:
            stock_count, *counts = pool.map(count_instructions, commands)
        stock_peak, record_peak = (measure_usage(command, 3).peak_megabytes for command in commands[:2])
        overheads = (format_overhead(count, stock_count) for count in counts)
        print_row([unit.name, stock_count // 10**6, format_overhead(record_peak, stock_peak), *overheads])


def measure_alternatives() -> None:
    """Measure a lower bound for each alternative: the cost of printing the code, without comparing it."""
    print_header("Unit", "`record`", "Printing each statement", "`-fdump-tree-optimized`", "`objdump -d`")
    record_flags = install_plugin("gcc", "record")
    flag_sets = [[], record_flags, record_flags + format_plugin_arguments("dump=details"), ["-fdump-tree-optimized"]]
    for unit in map(load_unit, SMALL_UNITS):
        commands = [unit.get_compile_command(*flags) for flags in flag_sets]
        with ThreadPoolExecutor(2) as pool:
            stock_count, record_count, details_count, tree_dump_count = pool.map(count_instructions, commands)
        compile_seconds = measure_usage([*unit.get_compile_command(), "-o", "x.o"], 2).wall_seconds
        objdump_seconds = measure_usage(["objdump", "-d", "x.o"], 3).wall_seconds
        counts = [record_count, stock_count + details_count - record_count, tree_dump_count]
        overheads = (format_overhead(count, stock_count) for count in counts)
        print_row([unit.name, *overheads, format_overhead(compile_seconds + objdump_seconds, compile_seconds)])


def measure_scaling() -> None:
    dimensions: list[tuple[str, int, Callable[[int], str]]] = [
        ("groups", 5000, synthetic_sources.generate_groups),
        ("targets", 30, synthetic_sources.generate_many_targets),
        ("statements", 100_000, synthetic_sources.generate_long_function),
        ("functions on a cycle", 1000, synthetic_sources.generate_call_cycle),
    ]
    print_header("Input", "Stock, s", "With `record` and `prune`, s", "Stock, MB", "With them, MB")
    command, plugin_flags = ["gcc", "-O1", "-S", "big.c"], install_plugin("gcc", "record", "prune")
    for dimension, max_count, generate_source in dimensions:
        for count in [max_count // 10, max_count]:
            (OUTPUT_DIRECTORY / "big.c").write_text(generate_source(count))
            usages = [measure_usage(command), measure_usage([*command, *plugin_flags])]
            peaks = (round(usage.peak_megabytes) for usage in usages)
            print_row([f"{count:,} {dimension}", *(usage.wall_seconds for usage in usages), *peaks])


def create_dump_directory(variant_count: int) -> Path:
    """Return a directory of dumps with at least `variant_count` variants: renamed copies of one real dump."""
    unit, dump_directory = load_unit("stress-matrix"), create_work_directory(f"speed/{variant_count}")
    command = unit.get_compile_command(*install_plugin("gcc"), "-fdump-tree-clonescan=real")
    run_command([*command, "-o", "x.o"], OUTPUT_DIRECTORY)
    dump = (OUTPUT_DIRECTORY / "real").read_text()
    for index in range(math.ceil(variant_count / dump.count("\nvariant "))):
        (dump_directory / f"{index}.clonescan").write_text(re.sub(r"stress.matrix", f"unit{index}", dump))
    return dump_directory


def measure_reports() -> None:
    print_header("Command", "Variants", "Seconds", "MB")
    reports = [["report", f"--format={name}"] for name in ["text", "json", "sarif", "html"]]
    for variant_count in [10_000, 100_000]:
        dump_directory = create_dump_directory(variant_count)
        for arguments in [*reports, ["check", "--max-wasted-bytes=9999999999"]]:
            usage = measure_usage([CLONESCAN, *arguments, dump_directory], 3)
            label = " ".join(arguments).partition(" --max")[0]
            print_row([f"`{label}`", variant_count, usage.wall_seconds, round(usage.peak_megabytes)])


def measure_diff_and_scan() -> None:
    def measure_seconds(command: Command) -> float:
        return measure_usage(command, 3).wall_seconds

    print_header("Command", "Seconds", "Alternative", "Its seconds")
    record_command = load_unit("stress-matrix").get_compile_command(*install_plugin("gcc", "record"))
    run_command([*record_command, "-o", "x.o"], OUTPUT_DIRECTORY)
    diff_seconds = measure_seconds([CLONESCAN, "diff", "x.o", "stress_matrix_xy_prod", "default", "avx2"])
    print_row(["`diff`", diff_seconds, "`objdump -d`", measure_seconds(["objdump", "-d", "x.o"])])
    projects: dict[str, list[Command]] = {
        "audio.c": [["gcc", "-O3", "-c", PROJECT_ROOT / "examples/audio/audio.c"]],
        "2 real units": [load_unit(name).get_compile_command() for name in SMALL_UNITS],
    }
    for name, commands in projects.items():
        entries = [
            {"directory": str(OUTPUT_DIRECTORY), "file": str(command[-1]), "arguments": list(map(str, command))}
            for command in commands
        ]
        (OUTPUT_DIRECTORY / "compile_commands.json").write_text(json.dumps(entries))
        scan_seconds = measure_seconds([CLONESCAN, "scan", "-p", ".", "-j1"])
        print_row([f"`scan -j1`, {name}", scan_seconds, "compiling", sum(map(measure_seconds, commands))])


def measure_commands() -> None:
    measure_reports()
    measure_diff_and_scan()


if __name__ == "__main__":
    steps = {
        "instructions": measure_instructions,
        "alternatives": measure_alternatives,
        "scale": measure_scaling,
        "commands": measure_commands,
    }
    run_selected_steps("speed", __doc__, steps)
