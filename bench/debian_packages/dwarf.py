"""Validates debug information with three independent readers: LLVM, dwz and libdw.

Terms:
- diagnostic: an error or warning of a reader, with the file name and all numbers replaced by placeholders.
"""

import io
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.common.process import Command, run_command, run_process

# DW_TAG_call_site and DW_TAG_GNU_call_site. The next tag value after each is the tag of a call site's parameters.
CALL_SITE_TAGS = (0x48, 0x4109)
DW_FORM_IMPLICIT_CONST = 0x21
READER_TIMEOUT_SECONDS = 60


def collect_dwarf_diagnostics(path: Path) -> set[str]:
    """Return the distinct diagnostics of the readers for the ELF file at `path`."""
    with tempfile.TemporaryDirectory() as directory:
        retagged_path = Path(directory) / path.name
        retagged_path.write_bytes(retag_call_sites(path))
        return {
            *run_reader(["llvm-dwarfdump", "--verify", retagged_path], r"^(?:error|warning): .*"),
            *run_reader(["dwz", "-o", retagged_path.with_suffix(".dwz"), path], r".+"),
            *run_reader(
                ["eu-readelf", "-N", "--debug-dump=aranges", "--debug-dump=ranges", "--debug-dump=loc", path],
                r"<[A-Z]{3,}[A-Z ]*|\?\?\?|(?i:\b(?:invalid|unknown|unused|not associated)\b.*)",
            ),
        }


def run_reader(command: Command, pattern: str) -> Iterator[str]:
    """Yield a diagnostic for each line of `command`'s stderr, and for each match of `pattern` in its stdout."""
    result = run_process(command, timeout_seconds=READER_TIMEOUT_SECONDS)
    lines = {*result.stderr.splitlines(), *re.findall(pattern, result.stdout, re.MULTILINE)}
    if result.status < 0 or (result.status and not lines):
        yield f"{command[0]}: exit status {result.status}"
    for line in lines:
        message = line.replace(str(command[-1]), "FILE").removeprefix(f"{command[0]}: ")
        yield f"{command[0]}: " + re.sub(r"\b(?:0x[0-9a-f]+|[0-9a-f]*\d[0-9a-f]*)\b", "N", message).strip()


def retag_call_sites(path: Path) -> bytes:
    """Return `path`'s bytes with call sites retagged: LLVM's verifier loops forever on one in a lexical block."""
    image = bytearray(path.read_bytes())
    sections = run_command(["readelf", "-W", "--sections", path])
    [(start, size)] = re.findall(r"\.debug_abbrev +\w+ +\w+ (\w+) (\w+)", sections)
    table, end = io.BytesIO(image), int(start, 16) + int(size, 16)
    table.seek(int(start, 16))
    while table.tell() < end:
        if not read_uleb128(table):
            continue
        tag_offset = table.tell()
        if read_uleb128(table) in CALL_SITE_TAGS:
            image[tag_offset] += 1
        table.read(1)  # The DW_CHILDREN flag.
        while (attribute := (read_uleb128(table), read_uleb128(table))) != (0, 0):
            if attribute[1] == DW_FORM_IMPLICIT_CONST:
                read_uleb128(table)
    return bytes(image)


def read_uleb128(stream: io.BytesIO) -> int:
    [byte] = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | read_uleb128(stream) << 7
