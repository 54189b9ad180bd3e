"""The command line of a benchmark that consists of named steps."""

import argparse
from collections.abc import Callable, Mapping


def run_selected_steps(benchmark_name: str, description: str, steps: Mapping[str, Callable[[], None]]) -> None:
    """Run the steps that the command line names, or else all of `steps` in order."""
    parser = argparse.ArgumentParser(prog=f"scripts/bench {benchmark_name}", description=description)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"any of {', '.join(steps)} (default: all)")
    selected_names = parser.parse_args().steps or list(steps)
    if unknown_names := [name for name in selected_names if name not in steps]:
        parser.error(f"unknown step: {', '.join(unknown_names)}; expected any of {', '.join(steps)}")
    for name in selected_names:
        steps[name]()
