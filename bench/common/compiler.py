"""Compiler drivers, plugin flags and code size."""

import hashlib
import os
import re
import shutil
from pathlib import Path

from bench.common.paths import CLONESCAN, WORK_DIRECTORY
from bench.common.process import run_command


def format_plugin_arguments(*arguments: str) -> list[str]:
    return [f"-fplugin-arg-libclonescan-{argument}" for argument in arguments]


def install_plugin(gcc: str, *arguments: str) -> list[str]:
    """Install the plugin for `gcc` under WORK_DIRECTORY, and return the flags that load it with `arguments`."""
    os.environ["XDG_DATA_HOME"] = str(WORK_DIRECTORY / "plugins")
    run_command([CLONESCAN, "install", "--gcc", gcc])
    return [run_command([CLONESCAN, "flags", "--gcc", gcc]).strip(), *format_plugin_arguments(*arguments)]


def find_driver(gcc: str, driver_name: str) -> str | None:
    """Return the path of another driver of the same GCC, such as gfortran-14 for gcc-14 and "gfortran"."""
    path = shutil.which(re.sub("gcc(?!.*gcc)", driver_name, gcc))
    return str(Path(path).absolute()) if path else None


def measure_text_size(path: Path) -> int:
    """Return the total size in bytes of the .text sections of the ELF file at `path`."""
    rows = (line.split() for line in run_command(["size", "-A", path]).splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))


def compute_cache_key(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
