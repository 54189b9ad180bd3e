"""What the two program sources share: the toolchain under test and the result of one comparison.

Terms:
- stock build: a build without the plugin.
- forced build: a build with `auto` and `auto-force=*`, which keeps every copy that the plugin considers safe.
- fault: a difference between the behavior of the two builds, or a forced build that fails where stock succeeds.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from bench.common.compiler import format_plugin_arguments
from bench.common.process import run_command

COMPILE_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Toolchain:
    # The path of the driver for each installed language of "c", "c++" and "fortran".
    drivers: dict[str, str]
    plugin_load_flags: list[str]

    def get_forced_flags(self, auto_argument: str = "auto") -> list[str]:
        return [*self.plugin_load_flags, *format_plugin_arguments(auto_argument, "auto-force=*")]


@dataclass
class ComparisonResult:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def list_copied_functions(binary: Path) -> set[str]:
    """Return the symbols of the functions in `binary` that have a copy."""
    return set(re.findall(r" [tT] (\S+?)\.auto_", run_command(["nm", binary], timeout_seconds=60)))
