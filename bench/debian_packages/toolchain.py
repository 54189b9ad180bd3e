"""A compiler, its flags from dpkg-buildflags, and the CPUs on which its programs are tested.

Terms:
- driver: the compiler command of one language, such as g++.
- emulator: the command prefix that runs a program on a CPU. It is empty for the host CPU.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.common.compiler import find_driver
from bench.common.process import run_command

# For each language: its driver, and the variables that name the driver and hold its flags.
LANGUAGES = {
    "C": ("gcc", "CC", "CFLAGS"),
    "C++": ("g++", "CXX", "CXXFLAGS"),
    "Fortran": ("gfortran", "F77", "FFLAGS"),
}


@dataclass(frozen=True)
class Toolchain:
    gcc: str
    # Appended to Debian's flags in every build, including the stock build.
    flags: tuple[str, ...]

    @cached_property
    def target_triplet(self) -> str:
        return run_command([self.gcc, "-dumpmachine"]).strip()

    @cached_property
    def version(self) -> str:
        return run_command([self.gcc, "--version"]).splitlines()[0]

    @property
    def is_cross(self) -> bool:
        return self.target_triplet.startswith("aarch64")

    def find_driver(self, language: str) -> str | None:
        return find_driver(self.gcc, LANGUAGES[language][0])

    def find_library_directory(self, library: str) -> Path:
        return Path(run_command([self.gcc, f"-print-file-name={library}"]).strip()).parent.resolve()

    @cached_property
    def emulators(self) -> dict[str, list[str]]:
        """The emulators of a CPU that runs the copies and of one that must run the originals, by CPU name."""
        if not self.is_cross:
            return {"native": [], "qemu64": ["qemu-x86_64", "-cpu", "qemu64"]}
        qemu = ["qemu-aarch64", "-L", str(self.find_library_directory("ld-linux-aarch64.so.1").parent), "-cpu"]
        # Long vectors and real pointer authentication are slow to emulate.
        return {
            "SVE on": [*qemu, "max,pauth-impdef=on,sve256=on"],
            "SVE off": [*qemu, "max,pauth-impdef=on,sve=off"],
        }

    def create_environment(self, build_directory: Path, plugin_flags: Sequence[str]) -> dict[str, str]:
        """Return the environment of debian/rules with `plugin_flags` appended to the compiler flags."""
        # The caller's own flags, locale and jobserver must not affect the build.
        variables = {"PATH": os.environ["PATH"], "LC_ALL": "C", "HOME": str(build_directory)}
        dpkg_variables = [f"DEB_HOST_ARCH={'arm64' if self.is_cross else 'amd64'}", f"DEB_BUILD_PATH={build_directory}"]
        for language, (_, driver_variable, flags_variable) in LANGUAGES.items():
            dpkg_variables.append(f"DEB_{flags_variable}_APPEND={' '.join([*self.flags, *plugin_flags])}")
            if driver := self.find_driver(language):
                variables[driver_variable] = driver
        if self.is_cross:
            # A cross linker does not find the C++ runtime when a C program needs it through a library.
            dpkg_variables.append(f"DEB_LDFLAGS_APPEND=-Wl,-rpath-link,{self.find_library_directory('libstdc++.so.6')}")
        dump = run_command(["env", "-i", f"PATH={os.environ['PATH']}", *dpkg_variables, "dpkg-buildflags", "--dump"])
        return variables | dict(line.split("=", 1) for line in dump.splitlines())
