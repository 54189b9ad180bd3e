"""Reads the symbols, dynamic interface and recorded compiler flags of a build's ELF files.

Terms:
- linked file: an executable or a shared library.
- dynamic interface: the symbols that a linked file exports, its SONAME, and the libraries and versions it needs.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from bench.common.process import run_command

# Build systems keep their compiler probes in these directories.
PROBE_DIRECTORIES = {"CMakeFiles", "meson-private"}
ET_EXEC, ET_DYN = 2, 3


def find_linked_files(build_directory: Path) -> Iterator[Path]:
    for path in sorted(build_directory.rglob("*")):
        if path.is_file() and not path.is_symlink() and PROBE_DIRECTORIES.isdisjoint(path.parts):
            with path.open("rb") as file:
                header = file.read(17)
            if header.startswith(b"\x7fELF") and header[-1] in (ET_EXEC, ET_DYN):
                yield path


def is_executable(path: Path) -> bool:
    return ".so" not in path.suffixes


def read_symbols(path: Path, table_option: str) -> Iterator[tuple[str, ...]]:
    """Yield each symbol's type, binding, visibility, section and versioned name."""
    pattern = r"^ *\d+: \w+ +\w+ (\w+) +(\w+) +(\w+(?: +\[.*?\])?) +(\w+) (\S+)"
    yield from re.findall(pattern, run_command(["readelf", "-W", table_option, path]), re.MULTILINE)


def list_copies(path: Path) -> set[str]:
    functions = (name for symbol_type, *_, name in read_symbols(path, "--syms") if symbol_type == "FUNC")
    return {name.removesuffix(".cold") for name in functions if ".auto_" in name}


def read_dynamic_interface(path: Path) -> Iterator[str]:
    for symbol_type, binding, visibility, section, name in read_symbols(path, "--dyn-syms"):
        if section != "UND" and binding != "LOCAL":
            yield f"{name} {symbol_type} {binding} {visibility}"
    dynamic = run_command(["readelf", "-W", "--dynamic", "--version-info", path])
    for tag, library in re.findall(r"\((NEEDED|SONAME)\).*\[(.*)\]", dynamic):
        yield f"{tag} {library}"
    for library, versions in re.findall(r"File: (\S+).*((?:\n.*Name: .*)+)", dynamic):
        yield from (f"NEEDED {library} {version}" for version in re.findall(r"Name: (\S+)", versions))


def read_compile_flags(path: Path, build_directory: Path) -> list[list[str]]:
    """Return the flags in DW_AT_producer for each unit of `path` that was compiled in `build_directory`."""
    flags_by_unit = []
    debug_info = run_command(["llvm-dwarfdump", "--debug-info", "--recurse-depth=0", path])
    for unit in debug_info.split("DW_TAG_compile_unit"):
        attributes = dict(re.findall(r'DW_AT_(\w+)\s+\("(.*)"\)', unit))
        # Start files and libgcc have another DW_AT_comp_dir.
        if attributes.get("comp_dir", "").startswith((".", str(build_directory))):
            flags_by_unit.append(attributes["producer"].split())
    return flags_by_unit
