"""Runs a package's own tests on each CPU.

Terms:
- launcher: a shell script that replaces an executable, logs the launch, and runs the executable under the emulator.
  Many suites start their programs from scripts, which bypass the emulator option of every build system.
- outcome: the test runner's result for one test, or the exit status and output hash of one test command.
"""

import hashlib
import re
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.debian_packages.build import Build

PASSING_OUTCOMES = ("Passed", "PASS", "OK", "exit 0")

LAUNCHER_TEMPLATE = """\
#!/bin/sh
echo "$0" >>"$LAUNCH_LOG"
export LD_LIBRARY_PATH="${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}"{runtime_directory}
# A miscompiled loop may not terminate.
ulimit -t 120
exec $EMULATOR {program} "$@"
"""


@dataclass
class TestRun:
    outcomes: dict[str, str]
    launch_count: int

    @property
    def passed_count(self) -> int:
        return sum(outcome.startswith(PASSING_OUTCOMES) for outcome in self.outcomes.values())


def install_launchers(build: Build, programs: Iterable[Path]) -> None:
    runtime_directory = shlex.quote(str(build.toolchain.find_library_directory("libstdc++.so.6")))
    for program in programs:
        renamed_program = program.rename(program.with_name(f"{program.name}.real"))
        program.write_text(
            LAUNCHER_TEMPLATE.format(runtime_directory=runtime_directory, program=shlex.quote(str(renamed_program)))
        )
        # With the original timestamp, make does not relink the program.
        shutil.copystat(renamed_program, program)


def hash_output(output: str) -> str:
    # The sign of a NaN is unspecified. It depends on the order of operands, which differs in a copy.
    return hashlib.sha256(re.sub("[+-]nan", "nan", output).encode()).hexdigest()[:8]


def run_tests(build: Build, emulator: list[str]) -> TestRun:
    package, launch_log = build.package, build.directory / "launches.log"
    launch_log.write_text("")
    variables = {"EMULATOR": " ".join(emulator), "LAUNCH_LOG": str(launch_log)}
    outcomes = {}
    for command in package.test_commands:
        status, output = build.run_shell(command, **variables)
        outcomes[command] = f"exit {status}, output {hash_output(output)}"
    if not package.test_commands:
        _, output = build.run_shell(f"{package.build_system.test_command} {package.test_options}", **variables)
        for line in re.finditer(package.build_system.outcome_pattern, output, re.MULTILINE):
            outcomes[line["test"]] = line["outcome"]
    return TestRun(outcomes, len(launch_log.read_text().splitlines()))
