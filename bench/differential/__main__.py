"""Compile random csmith programs with random target lists and flags, and compare the builds with stock GCC's.

Scanning must not change the object file, variants with an `identical` verdict must have equal bytes, and
`prune` and `auto` builds must print the stock checksum, natively and on an older CPU under qemu.
"""

import argparse
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from bench.common.compiler import format_plugin_arguments, install_plugin
from bench.common.paths import create_work_directory
from bench.common.process import CommandError, run_command

ISA_TARGETS = ["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "avx", "bmi", "bmi2", "fma", "avx2", "avx512f"]
ARCH_TARGETS = ["arch=x86-64-v2", "arch=x86-64-v3", "arch=x86-64-v4", "arch=haswell", "arch=znver2"]
OPTIMIZATION_LEVELS = ["-O1", "-O2", "-O2", "-O3", "-O3", "-Os"]
OPTIONAL_FLAGS = [
    *("-g", "-fPIC", "-fno-inline", "-funroll-loops"),
    *("-fipa-pta", "-fcf-protection", "-fstack-protector-strong", "-fno-plt"),
]
# These keep the programs small.
CSMITH_OPTIONS = [
    *("--max-funcs", "4", "--max-block-depth", "3"),
    *("--max-expr-complexity", "5", "--max-array-dim", "2", "--no-volatiles"),
]
EMULATED_CPUS = ["qemu64", "Nehalem", "SandyBridge", "Haswell"]
# Some csmith programs do not terminate.
STOCK_TIMEOUT_SECONDS = 0.3
PLUGIN_TIMEOUT_SECONDS = 60


class MismatchError(Exception):
    """A build with the plugin differs from the stock build."""


def read_function_code(directory: Path, symbol: str) -> bytes:
    run_command(["objcopy", "-Obinary", f"-j.text*.{symbol}", "stock.o", "code"], directory)
    return (directory / "code").read_bytes()


def write_sources(seed: int, rng: random.Random, directory: Path) -> None:
    """Write csmith's program as plain.c, and as cloned.c with target_clones on most functions."""
    targets = ["default", *rng.sample(ISA_TARGETS + ARCH_TARGETS, rng.randint(1, 3))]
    target_list = ", ".join(f'"{target}"' for target in targets)
    attribute = f"__attribute__((target_clones({target_list}))) "
    plain_source = run_command(["csmith", "--seed", str(seed), *CSMITH_OPTIONS], directory)
    cloned_source = re.sub(
        r"(?m)^static (?=.* func_\d+\(.*\)$)", lambda match: match[0] + attribute * (rng.random() < 0.8), plain_source
    )
    (directory / "plain.c").write_text(plain_source)
    (directory / "cloned.c").write_text(cloned_source)


def check_scan(plugin_command: list[str], directory: Path, counts: Counter[str]) -> None:
    run_command([*plugin_command, *format_plugin_arguments("dump"), "-c", "cloned.c", "-o", "scanned.o"], directory)
    if (directory / "stock.o").read_bytes() != (directory / "scanned.o").read_bytes():
        raise MismatchError("scanned.o differs from stock.o")
    dump = next(directory.glob("*.clonescan")).read_text()
    for symbol, replacement in re.findall(r"^\[PRUNE\]: (\S+) \(identical to (\S+)\)", dump, re.MULTILINE):
        if read_function_code(directory, symbol) != read_function_code(directory, replacement):
            raise MismatchError(f"{symbol} has the verdict 'identical to {replacement}', but their bytes differ")
        counts["identical verdicts confirmed"] += 1


def check_checksums(plugin_command: list[str], expected: str, rng: random.Random, directory: Path) -> None:
    force_arguments = ["auto-force=func*"] * rng.randint(0, 1)
    arguments_by_source = {
        "cloned.c": [rng.choice(["prune", "prune=marginal"])],
        "plain.c": [rng.choice(["auto", "auto=v2,v3,v4"]), *force_arguments],
    }
    for source, arguments in arguments_by_source.items():
        run_command([*plugin_command, *format_plugin_arguments(*arguments), source, "-o", "candidate"], directory)
        for emulator in [[], ["qemu-x86_64", "-cpu", rng.choice(EMULATED_CPUS)]]:
            actual = run_command([*emulator, "./candidate"], directory, PLUGIN_TIMEOUT_SECONDS)
            if actual != expected:
                cpu = " ".join(emulator) or "the host CPU"
                raise MismatchError(f"the build with {arguments} printed {actual!r} on {cpu}, expected {expected!r}")


def check_seed(seed: int, gcc: str, plugin_flags: list[str], directory: Path, counts: Counter[str]) -> None:
    rng = random.Random(seed)
    write_sources(seed, rng, directory)
    flags = [rng.choice(OPTIMIZATION_LEVELS), *rng.sample(OPTIONAL_FLAGS, rng.randint(0, 3))]
    command = [gcc, "-w", "-I/usr/include/csmith", "-ffunction-sections", "-gno-record-gcc-switches", *flags]
    (directory / "command").write_text(" ".join(command))
    try:
        run_command([*command, "-c", "cloned.c", "-o", "stock.o"], directory)
        run_command([gcc, "stock.o", "-o", "stock"], directory)
        checksum = run_command(["./stock"], directory, STOCK_TIMEOUT_SECONDS)
    except CommandError:
        counts["skipped: the stock build fails or times out"] += 1
        return
    check_scan([*command, *plugin_flags], directory, counts)
    check_checksums([*command, *plugin_flags], checksum, rng, directory)
    counts["programs"] += 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench differential", description=__doc__)
    parser.add_argument("--gcc", default="gcc", metavar="CC")
    parser.add_argument("first_seed", type=int)
    parser.add_argument("seed_count", type=int)
    options = parser.parse_args()
    plugin_flags = install_plugin(options.gcc)
    counts: Counter[str] = Counter()
    for seed in range(options.first_seed, options.first_seed + options.seed_count):
        directory = create_work_directory(f"differential/{seed}")
        try:
            check_seed(seed, options.gcc, plugin_flags, directory, counts)
            shutil.rmtree(directory)
        except (MismatchError, CommandError) as error:
            counts["faults"] += 1
            print(f"seed {seed}, reproducer in {directory}: {error}", flush=True)
    print(dict(counts))
    return int(counts["faults"] > 0 or counts["programs"] == 0)


if __name__ == "__main__":
    sys.exit(main())
