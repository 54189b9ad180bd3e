"""Real translation units that use target_clones, preprocessed from Debian's darktable and stress-ng sources.

Terms:
- calibration unit: a unit on which the thresholds of the verdicts were chosen.
- holdout unit: a unit that was not used to choose them.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.common.debian import fetch_debian_source
from bench.common.paths import create_work_directory
from bench.common.process import run_command

CALIBRATION_UNITS = ["iop/toneequal", "common/nlmeans_core", "common/iop_profile", "stress-matrix", "stress-vm"]
HOLDOUT_UNITS = ["stress-vecfp", "stress-vecmath", "stress-memrate"]

DARKTABLE_FLAGS = (
    "-O3 -std=c99 -fopenmp -mtune=generic -msse2 -ffast-math -fno-finite-math-only -fPIC -fvisibility=hidden"
)
DARKTABLE_DEFINES = "HAVE_CONFIG_H HAVE_OPENCL HAVE_BUILTIN_CPU_SUPPORTS _XOPEN_SOURCE=700 _RELEASE NDEBUG"
STRESS_NG_FLAGS = "-O2 -std=gnu99 -fipa-pta -ftree-vectorize -ftree-slp-vectorize -fno-builtin"


@dataclass
class TranslationUnit:
    name: str
    source: Path
    flags: list[str]

    def get_compile_command(self, *flags: str, source: Path | None = None) -> list[str | Path]:
        return ["gcc", "-w", *self.flags, *flags, "-c", source or self.source]

    def write_source_without_clones(self) -> Path:
        path = self.source.with_suffix(".plain.i")
        path.write_text(re.sub(r"target_clones *\([^)]*\)", "", self.source.read_text()))
        return path


def configure_darktable(unit_name: str) -> tuple[Path, list[str]]:
    """Write config.h, and return the source file of `unit_name` and its preprocessor flags."""
    source_directory = fetch_debian_source("darktable") / "src"
    enabled_macro = re.compile(r"CPUID|OMP_|RWLOCK_ARCH_T_READERS")
    config = re.sub(
        r"#cmakedefine (\w+).*",
        lambda match: f"#define {match[1]} 1" if enabled_macro.search(match[1]) else "",
        (source_directory / "config.cmake.h").read_text(),
    )
    config = re.sub(r"@\w+@|\$\{\w+\}", lambda match: "262144" if "STACK" in match[0] else "x", config)
    (source_directory / "config.h").write_text(config)
    flags = run_command(["pkg-config", "--cflags", "gtk+-3.0", "json-glib-1.0", "librsvg-2.0", "libxml-2.0"]).split()
    flags += [f"-I{source_directory / directory}" for directory in [".", "iop", "external", "external/OpenCL"]]
    flags += [f"-D{define}" for define in DARKTABLE_DEFINES.split()]
    if unit_name.startswith("iop/"):
        flags += ["-include", "common/module_api.h", "-include", "iop/iop_api.h"]
    return source_directory / f"{unit_name}.c", flags


def configure_stress_ng(unit_name: str) -> tuple[Path, list[str]]:
    """Generate config.h, and return the source file of `unit_name` and its preprocessor flags."""
    source_directory = fetch_debian_source("stress-ng", "trixie")
    if not (source_directory / "config.h").exists():
        run_command(["make", "-j2", "config"], source_directory)
    return source_directory / f"{unit_name}.c", ['-DVERSION="0"', "-D_GNU_SOURCE"]


def load_unit(unit_name: str) -> TranslationUnit:
    """Preprocess `unit_name` once. A name with a directory is from darktable, and any other is from stress-ng."""
    is_darktable = "/" in unit_name
    flags = [*(DARKTABLE_FLAGS if is_darktable else STRESS_NG_FLAGS).split(), "-fstack-protector-strong"]
    base_name = Path(unit_name).name
    unit = TranslationUnit(base_name, create_work_directory("corpus") / f"{base_name}.i", flags)
    if not unit.source.exists():
        source, preprocessor_flags = (configure_darktable if is_darktable else configure_stress_ng)(unit_name)
        run_command(["gcc", "-w", "-E", *unit.flags, *preprocessor_flags, source, "-o", unit.source])
    return unit
