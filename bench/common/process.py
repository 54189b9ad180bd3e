"""Runs child processes, each with a timeout, and measures their CPU time.

Terms:
- status: the exit status of a process, or the negated number of the signal that terminated it.
- CPU time: user plus system time of a process and of the descendants that it waited for. Other load on the
  machine affects it less than it affects wall time.
"""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# Long enough for the slowest step, which is a large translation unit compiled under cachegrind.
DEFAULT_TIMEOUT_SECONDS = 3600.0
# These variables would change a build or a run without appearing on its command line.
EXCLUDED_VARIABLES = {"CFLAGS", "CLONESCAN_CPU", "CPPFLAGS", "FFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "MAKEFLAGS"}


class CommandError(RuntimeError):
    """A command returned a non-zero status or exceeded its timeout."""


class CommandTimeoutError(CommandError):
    """A command exceeded its timeout."""


@dataclass(frozen=True)
class ProcessResult:
    status: int
    stdout: str
    stderr: str
    cpu_seconds: float


def format_command(command: Command) -> str:
    return shlex.join(map(str, command))


def create_environment(**variables: str) -> dict[str, str]:
    """Return the current environment without EXCLUDED_VARIABLES, and with `variables` added."""
    return {name: value for name, value in os.environ.items() if name not in EXCLUDED_VARIABLES} | variables


def list_child_ids(parent_id: int) -> list[int]:
    child_ids = []
    for stat_path in Path("/proc").glob("[0-9]*/stat"):
        # A process can exit between the directory listing and the read.
        with suppress(OSError, IndexError):
            if int(stat_path.read_bytes().rpartition(b")")[2].split()[1]) == parent_id:
                child_ids.append(int(stat_path.parent.name))
    return child_ids


def kill_process_tree(process_id: int) -> None:
    """Kill `process_id` and its descendants. They share the caller's process group, so that Ctrl-C reaches them."""
    with suppress(ProcessLookupError):
        # A stopped process starts no further children.
        os.kill(process_id, signal.SIGSTOP)
        for child_id in list_child_ids(process_id):
            kill_process_tree(child_id)
        os.kill(process_id, signal.SIGKILL)


def run_process(
    command: Command,
    directory: Path | None = None,
    *,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    environment: Mapping[str, str] | None = None,
    merge_stderr: bool = False,
) -> ProcessResult:
    """Run `command` in `directory` and return its result for any status. Raise CommandTimeoutError on a timeout."""
    with tempfile.TemporaryFile("a+b") as stdout_file, tempfile.TemporaryFile("a+b") as stderr_file:
        process = subprocess.Popen(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout_file,
            stderr=stdout_file if merge_stderr else stderr_file,
        )
        timed_out = threading.Event()

        def handle_timeout() -> None:
            timed_out.set()
            kill_process_tree(process.pid)

        timer = threading.Timer(timeout_seconds, handle_timeout)
        timer.start()
        try:
            # Unlike getrusage, wait4 excludes the children of other threads.
            _, wait_status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        if timed_out.is_set():
            raise CommandTimeoutError(f"{format_command(command)}: timeout after {timeout_seconds:g} s")
        stdout_file.seek(0)
        stderr_file.seek(0)
        stdout, stderr = (file.read().decode(errors="backslashreplace") for file in (stdout_file, stderr_file))
    return ProcessResult(process.returncode, stdout, stderr, usage.ru_utime + usage.ru_stime)


def check_status(command: Command, result: ProcessResult) -> ProcessResult:
    if result.status:
        output = result.stderr or result.stdout
        raise CommandError(f"{format_command(command)}: exit status {result.status}\n{output[-2000:]}")
    return result


def run_command(
    command: Command, directory: Path | None = None, timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
) -> str:
    """Run `command` in `directory` and return its stdout. Raise CommandError unless its status is 0."""
    return check_status(command, run_process(command, directory, timeout_seconds=timeout_seconds)).stdout


def run_timed(
    command: Command,
    directory: Path | None = None,
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS,
    variables: Mapping[str, str] | None = None,
) -> ProcessResult:
    """Run `command` with create_environment(variables) and stderr merged into stdout. Its status must be 0."""
    variables = variables or {}
    environment = create_environment(**variables)
    result = run_process(
        command, directory, timeout_seconds=timeout_seconds, environment=environment, merge_stderr=True
    )
    return check_status([*(f"{name}={value}" for name, value in variables.items()), *command], result)
