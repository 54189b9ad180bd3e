"""Builds a package with its own build system, as debhelper would.

Terms:
- build directory: a copy of the package's source, in which one build and its tests run.
"""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bench.common.debian import fetch_debian_source
from bench.common.process import run_process
from bench.debian_packages.catalog import BuildSystem, Package
from bench.debian_packages.toolchain import Toolchain

# With fast installs, libtool may relink a program when a test starts it, and bypass its launcher.
CONFIGURE_OPTIONS = "--config-cache --disable-static --disable-dependency-tracking --disable-fast-install"

MESON_CROSS_FILE = """\
[binaries]
c = '{CC}'
cpp = '{CXX}'
# The tests' launchers start the emulator.
exe_wrapper = 'env'

[properties]
skip_sanity_check = true

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
"""


class BuildError(Exception):
    """A build failed, or did not use the requested flags."""


class Build:
    """A new build directory, and the environment for its commands."""

    def __init__(self, package: Package, toolchain: Toolchain, directory: Path, plugin_flags: Sequence[str]) -> None:
        self.package, self.toolchain, self.directory = package, toolchain, directory
        self.environment = toolchain.create_environment(directory, plugin_flags)
        self.log_path = directory / "packages.log"
        shutil.rmtree(directory, ignore_errors=True)
        shutil.copytree(fetch_debian_source(package.name), directory, symlinks=True)

    def run_shell(self, command: str, **variables: str) -> tuple[int, str]:
        """Run and log `command`. Return its status, and its output with "." for the build directory."""
        result = run_process(
            ["/bin/sh", "-c", command], self.directory, environment=self.environment | variables, merge_stderr=True
        )
        with self.log_path.open("a") as log:
            log.write(f"$ {command}\n{result.stdout}")
        return result.status, result.stdout.replace(str(self.directory), ".")

    def run_checked(self, command: str) -> str:
        status, output = self.run_shell(command)
        if status:
            errors = re.findall(r".*\berror\b.*", output, re.IGNORECASE)
            raise BuildError(errors[0] if errors else f"{command}: exit status {status}")
        return output

    def compile_package(self) -> Counter[str]:
        """Configure and build, including the test programs. Return the compiler's warnings."""
        options, is_cross = self.package.configure_options, self.toolchain.is_cross
        match self.package.build_system:
            case BuildSystem.AUTOTOOLS:
                self.run_configure()
            case BuildSystem.CMAKE:
                cross_options = "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64" if is_cross else ""
                # CMake does not read CPPFLAGS.
                flags = 'CFLAGS="$CFLAGS $CPPFLAGS" CXXFLAGS="$CXXFLAGS $CPPFLAGS"'
                self.run_checked(
                    f"CMAKE_GENERATOR=Ninja {flags} cmake -B obj -DCMAKE_BUILD_TYPE=None {cross_options} {options}"
                )
            case BuildSystem.MESON:
                if is_cross:
                    (self.directory / "cross.ini").write_text(MESON_CROSS_FILE.format_map(self.environment))
                    options += " --cross-file=cross.ini"
                self.run_checked(f"meson setup obj --buildtype=plain --wrap-mode=nodownload {options}")
        output = self.run_checked(self.package.build_command or self.package.build_system.build_command)
        return Counter(re.findall(r"^.*\b[Ww]arning: .*", output, re.MULTILINE))

    def run_configure(self) -> None:
        """Builds of one package share Autoconf's cache, because its probes take longer than compiling."""
        shared_cache, local_cache = self.directory.parent / "config.cache", self.directory / "config.cache"
        if shared_cache.exists():
            # Autoconf rejects a cache that recorded other flags.
            local_cache.write_text(re.sub(r"(?m)^ac_cv_env_.*\n", "", shared_cache.read_text()))
        cross_options = f"--host={self.toolchain.target_triplet}" if self.toolchain.is_cross else ""
        self.run_checked(f"sh configure {CONFIGURE_OPTIONS} {cross_options} {self.package.configure_options}")
        if not shared_cache.exists():
            shutil.copy(local_cache, shared_cache)
