"""Compare `prune`, and a plan from the report, with lld's --icf=all: linked .text size and compile time."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from bench.common.compiler import install_plugin, measure_text_size
from bench.common.corpus import CALIBRATION_UNITS, HOLDOUT_UNITS, TranslationUnit, load_unit
from bench.common.paths import CLONESCAN, create_work_directory
from bench.common.process import run_command, run_timed
from bench.common.table import print_header, print_row

SIZE_COLUMNS = ["Stock", "`--icf=all`", "`prune`", "Plan", "`prune=marginal`", "No clones"]
TIME_COLUMNS = ["Time with `prune`", "Time with the plan"]


@dataclass
class Measurement:
    # One size for each of SIZE_COLUMNS.
    text_sizes: list[int]
    # The stock build's time, then one time for each of TIME_COLUMNS.
    compile_seconds: list[float]


def compile_unit(unit: TranslationUnit, flags: list[str], directory: Path, source: Path | None = None) -> float:
    """Write unit.o to `directory`, and return the CPU time in seconds."""
    command = [*unit.get_compile_command("-ffunction-sections", *flags, source=source), "-o", "unit.o"]
    return run_timed(command, directory).cpu_seconds


def measure_linked_size(directory: Path, icf_mode: str = "none") -> int:
    flags = ["--unresolved-symbols=ignore-all", "--noinhibit-exec", f"--icf={icf_mode}"]
    run_command(["ld.lld", *flags, "unit.o", "-o", "unit"], directory)
    return measure_text_size(directory / "unit")


def write_plan(unit: TranslationUnit, directory: Path) -> Path:
    """Write the plan that `clonescan report` derives from the verdicts of `unit`."""
    run_command([*unit.get_compile_command(*install_plugin("gcc", "record")), "-o", "scanned.o"], directory)
    plan = directory / "clonescan.plan"
    plan.write_text(run_command([CLONESCAN, "report", "--format=plan", "scanned.o"], directory))
    return plan


def measure_unit(unit: TranslationUnit, directory: Path) -> Measurement:
    compile_seconds = [compile_unit(unit, [], directory)]
    text_sizes = [measure_linked_size(directory), measure_linked_size(directory, "all")]
    for argument in ["prune", f"plan={write_plan(unit, directory)}"]:
        compile_seconds.append(compile_unit(unit, install_plugin("gcc", argument), directory))
        text_sizes.append(measure_linked_size(directory))
    for flags, source in [(install_plugin("gcc", "prune=marginal"), None), ([], unit.write_source_without_clones())]:
        compile_unit(unit, flags, directory, source)
        text_sizes.append(measure_linked_size(directory))
    return Measurement(text_sizes, compile_seconds)


def print_totals(label: str, measurements: list[Measurement]) -> None:
    text_sizes = map(sum, zip(*(measurement.text_sizes for measurement in measurements), strict=True))
    time_columns = zip(*(measurement.compile_seconds for measurement in measurements), strict=True)
    stock_seconds, *plugin_seconds = (sum(column) for column in time_columns)
    print_row([label, *text_sizes, *(seconds / stock_seconds for seconds in plugin_seconds)])


def main() -> None:
    argparse.ArgumentParser(prog="scripts/bench prune", description=__doc__).parse_args()
    directory = create_work_directory("prune")
    print_header("Unit", *SIZE_COLUMNS, *TIME_COLUMNS)
    for unit_names in [CALIBRATION_UNITS, HOLDOUT_UNITS]:
        measurements = []
        for unit_name in unit_names:
            measurements.append(measure_unit(load_unit(unit_name), directory))
            print_totals(unit_name, measurements[-1:])
        print_totals("**Total**", measurements)


if __name__ == "__main__":
    main()
