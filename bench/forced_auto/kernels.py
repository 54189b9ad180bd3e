"""Compares the stock and forced builds of generated kernels.

Terms:
- batch: the kernels of one source file, which share a language and flags. Each build of it is a shared library.
- driver: kernel_driver.c, which loads one build of a batch and prints the outcome of each run.
- run: one call of a kernel, with one input class, trip count and floating-point mode.
- outcome: the signal that interrupted a run, or else the hash of its output.
"""

import random
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bench.common.paths import create_work_directory
from bench.common.process import CommandError, format_command, run_command, run_timed
from bench.forced_auto.comparison import COMPILE_TIMEOUT_SECONDS, ComparisonResult, Toolchain, list_copied_functions
from bench.forced_auto.kernel_generator import (
    C_HEADER,
    Kernel,
    generate_float_kernel,
    generate_fortran_kernel,
    generate_integer_kernel,
)

COMPARED_KERNELS = "kernels compared"
KERNELS_PER_BATCH = 40
RUN_TIMEOUT_SECONDS = 60
FLAG_PROBABILITIES = {
    "-fno-math-errno": 0.4,
    "-fno-trapping-math": 0.2,
    "-fcx-limited-range": 0.25,
    "-frounding-math": 0.15,
}
# Batches take these kinds in turn, so that a small sample has each of them.
BATCH_KINDS = ["float", "fortran", "float", "trapv", "float", "float", "float", "float"]


@dataclass(frozen=True)
class Batch:
    language: str
    flags: list[str]
    auto_argument: str
    input_seed: int
    kernels: list[Kernel]

    @property
    def source_name(self) -> str:
        return "kernels.c" if self.language == "c" else "kernels.f90"

    def write_source(self, kernels: list[Kernel], directory: Path) -> None:
        header = [C_HEADER] if self.language == "c" else []
        (directory / self.source_name).write_text("\n".join([*header, *(kernel.source for kernel in kernels)]))

    def get_compile_command(self, toolchain: Toolchain, build_name: str) -> list[str]:
        plugin_flags = toolchain.get_forced_flags(self.auto_argument) if build_name == "forced" else []
        flags = ["-w", "-shared", "-fPIC", *self.flags, *plugin_flags]
        return [toolchain.drivers[self.language], *flags, self.source_name, "-o", f"{build_name}.so", "-lm"]

    def get_run_command(self, driver: Path, build_name: str, kernels: list[Kernel], options: str = "") -> list[str]:
        options += "" if "-fno-trapping-math" in self.flags else "t"
        options += "r" if "-frounding-math" in self.flags else ""
        symbols = (f"{kernel.type_code}:{kernel.symbol}" for kernel in kernels)
        return [str(driver), f"./{build_name}.so", str(self.input_seed), options or "-", *symbols]


def generate_batch(seed: int, batch_index: int) -> Batch:
    rng = random.Random(f"{seed}:{batch_index}")
    kind = BATCH_KINDS[batch_index % len(BATCH_KINDS)]
    flags = [rng.choice(["-O2", "-O3"])]
    flags += [flag for flag, probability in FLAG_PROBABILITIES.items() if rng.random() < probability]
    generators = [generate_fortran_kernel if kind == "fortran" else generate_float_kernel]
    if kind == "trapv":
        flags.append("-ftrapv")
        generators.append(generate_integer_kernel)
    kernels = [rng.choice(generators)(rng, index) for index in range(KERNELS_PER_BATCH)]
    auto_argument = rng.choice(["auto", "auto", "auto", "auto=v2"])
    return Batch("fortran" if kind == "fortran" else "c", flags, auto_argument, rng.getrandbits(32), kernels)


def compile_driver(toolchain: Toolchain, seed: int) -> Path:
    driver = create_work_directory(f"forced_auto/seed-{seed}") / "kernel_driver"
    source = Path(__file__).with_name("kernel_driver.c")
    run_command([toolchain.drivers["c"], "-O2", "-Wall", "-Wextra", source, "-o", driver, "-lm", "-ldl"])
    return driver


def build_and_run(batch: Batch, build_name: str, toolchain: Toolchain, driver: Path, directory: Path) -> dict[str, str]:
    """Return the outcome of each run, keyed by the driver's description of the run."""
    run_command(batch.get_compile_command(toolchain, build_name), directory, COMPILE_TIMEOUT_SECONDS)
    command = batch.get_run_command(driver, build_name, batch.kernels)
    output = run_timed(command, directory, RUN_TIMEOUT_SECONDS).stdout
    return dict(line.split(": ") for line in output.splitlines())


def write_reproducer(batch: Batch, kernel: Kernel, toolchain: Toolchain, driver: Path, directory: Path) -> Path:
    """Write `kernel` alone to a new `directory`, with a script that prints the output elements that differ."""
    directory.mkdir()
    batch.write_source([kernel], directory)
    lines = ["#!/bin/sh -e", 'cd "$(dirname "$0")"']
    for build_name in ("stock", "forced"):
        lines.append(format_command(batch.get_compile_command(toolchain, build_name)))
        lines.append(f"{format_command(batch.get_run_command(driver, build_name, [kernel], 'v'))} >{build_name}.txt")
    script = directory / "reproduce.sh"
    script.write_text("\n".join([*lines, "diff -U0 -F mode= stock.txt forced.txt", ""]))
    script.chmod(0o755)
    return script


def classify_difference(expected: str, actual: str) -> str:
    if actual.startswith("signal"):
        return "different signal" if expected.startswith("signal") else "trap only in the forced build"
    return "trap only in the stock build" if expected.startswith("signal") else "different result"


def compare_batch(batch_index: int, toolchain: Toolchain, driver: Path, seed: int) -> ComparisonResult:
    batch, result = generate_batch(seed, batch_index), ComparisonResult()
    if batch.language not in toolchain.drivers:
        result.counts[f"kernels skipped: no {batch.language} driver"] = len(batch.kernels)
        return result
    directory = driver.with_name(f"batch-{batch_index}")
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    batch.write_source(batch.kernels, directory)
    label = f"batch {batch_index} ({' '.join(batch.flags)}, {batch.auto_argument})"
    try:
        expected = build_and_run(batch, "stock", toolchain, driver, directory)
        actual = build_and_run(batch, "forced", toolchain, driver, directory)
    except CommandError as error:
        # Generated source is valid, so a failure of the stock build is reported too.
        result.faults.append(f"{label}: {error}\n  reproducer: {directory}")
        return result

    copied_functions = list_copied_functions(directory / "forced.so")
    # For each kernel, the first run with each class of difference.
    differences: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for run, outcome in expected.items():
        symbol, conditions = run.split(" ", 1)
        if symbol in copied_functions and conditions.endswith("mode=trapping"):
            ending = "trapped" if outcome.startswith("signal") else "completed"
            result.counts[f"kernel runs with traps enabled that {ending} in the stock build"] += 1
        if actual[run] != outcome:
            differences[symbol].setdefault(classify_difference(outcome, actual[run]), conditions)
    for kernel in batch.kernels:
        result.counts[COMPARED_KERNELS if kernel.symbol in copied_functions else "kernels without a copy"] += 1
        if kernel.symbol in differences:
            summary = "; ".join(f"{name} ({conditions})" for name, conditions in differences[kernel.symbol].items())
            script = write_reproducer(batch, kernel, toolchain, driver, directory / kernel.symbol)
            result.faults.append(f"{label}, kernel {kernel.symbol}: {summary}\n  reproducer: {script}")
    if not result.faults:
        shutil.rmtree(directory)
    return result
