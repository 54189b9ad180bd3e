"""Builds one library with one compiler and any flags, and caches each build.

Terms:
- wrapper: a shell script that the library's build system uses as its compiler. It appends the build's flags,
  so that they override the library's own -O level.
- configured tree: the build directory after the configure step, which runs once. Each build starts from a copy
  of it. With hand-written SIMD disabled, the results of configure do not depend on the build's flags.
- workload: the program from workloads/ that exercises the library.
"""

import fcntl
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.common.compiler import compute_cache_key, find_driver, measure_text_size
from bench.common.debian import fetch_debian_source
from bench.common.paths import create_work_directory
from bench.common.process import ProcessResult, run_command, run_timed
from bench.libraries.recipes import Library

WORKLOAD_DIRECTORY = Path(__file__).with_name("workloads")


@dataclass(frozen=True)
class Build:
    workload: Path
    text_size: int
    compile_seconds: float


def read_referenced_files(flags: Sequence[str]) -> list[bytes]:
    """Return the contents of the files that `flags` name by absolute path, such as the plugin."""
    paths = (Path(flag.partition("=")[2]) for flag in flags)
    return [path.read_bytes() for path in paths if path.is_absolute() and path.is_file()]


class Builder:
    def __init__(self, library: Library, gcc: str) -> None:
        if not (compiler := find_driver(gcc, library.recipe.driver)):
            raise RuntimeError(f"{library.name}: no {library.recipe.driver} driver matches --gcc {gcc}")
        self.library, self.compiler = library, compiler
        self.source_directory = fetch_debian_source(library.recipe.package, library.recipe.suite)
        version = run_command([compiler, "-dumpfullversion"]).strip()
        # The CPU determines the meaning of -march=native, and the compile time.
        host = run_command([compiler, "--version"]), run_command([compiler, "-march=native", "-Q", "--help=target"])
        self.library_directory = create_work_directory(f"libraries/gcc-{version}/{library.name}")
        self.cache_directory = self.library_directory / compute_cache_key(compiler, host, library.recipe)
        self.cache_directory.mkdir(exist_ok=True)
        # A configured tree contains its absolute path, so every step runs at this path and then renames it.
        self.staging_directory = self.cache_directory / "tree"
        self.configured_directory = self.cache_directory / "configured"
        self.wrapper = self.cache_directory / library.recipe.driver

    def build_library(self, name: str, flags: Sequence[str]) -> Build:
        """Build with `flags` unless that build is cached, and point the symlink library_directory/`name` at it."""
        build_directory = self.cache_directory / f"{name}-{compute_cache_key(flags, read_referenced_files(flags))}"
        with self._hold_lock():
            if not self.configured_directory.exists():
                self._run_configure()
            if not build_directory.exists():
                seconds = self._run_make(flags, build_directory)
                print(f"Built {self.library.name} as {name} in {seconds:.1f} s", file=sys.stderr)
            workload = self._link_workload(build_directory)
            symlink = self.library_directory / name
            symlink.unlink(missing_ok=True)
            symlink.symlink_to(build_directory.relative_to(self.library_directory))
        compile_seconds = float((build_directory / "seconds").read_text())
        return Build(workload, measure_text_size(build_directory / "library.so"), compile_seconds)

    @contextmanager
    def _hold_lock(self) -> Iterator[None]:
        with (self.library_directory / "lock").open("w") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            yield

    def _run_shell(self, command_line: str, flags: Sequence[str]) -> ProcessResult:
        self.wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(self.compiler)} "$@" {shlex.join(flags)}\n')
        self.wrapper.chmod(0o755)
        variables = {"SOURCE": str(self.source_directory), "COMPILER": str(self.wrapper)}
        return run_timed(["sh", "-c", command_line], self.staging_directory, variables=variables)

    def _run_configure(self) -> None:
        shutil.rmtree(self.staging_directory, ignore_errors=True)
        self.staging_directory.mkdir()
        self._run_shell(self.library.recipe.configure_command, [])
        self.staging_directory.rename(self.configured_directory)

    def _run_make(self, flags: Sequence[str], build_directory: Path) -> float:
        """Create `build_directory` with library.so in it, and return the CPU time of make in seconds."""
        shutil.rmtree(self.staging_directory, ignore_errors=True)
        shutil.copytree(self.configured_directory, self.staging_directory, symlinks=True)
        result = self._run_shell(self.library.recipe.make_command, flags)
        (self.staging_directory / "make.log").write_text(result.stdout)
        (self.staging_directory / "seconds").write_text(f"{result.cpu_seconds}\n")
        archives = ["-Wl,--whole-archive", *self.library.recipe.archives, "-Wl,--no-whole-archive"]
        run_command([self.wrapper, "-shared", *archives, "-lm", "-o", "library.so"], self.staging_directory)
        self.staging_directory.rename(build_directory)
        return result.cpu_seconds

    def _link_workload(self, build_directory: Path) -> Path:
        """All builds share one workload object. The system's gcc compiles it, because it finds Debian's libraries."""
        source = WORKLOAD_DIRECTORY / f"{self.library.name}.c"
        key = compute_cache_key(source.read_bytes(), (WORKLOAD_DIRECTORY / "workload.h").read_bytes())
        object_file = self.cache_directory / f"workload-{key}.o"
        if not object_file.exists():
            roots = (self.configured_directory, self.source_directory)
            includes = [f"-I{root / directory}" for root in roots for directory in self.library.include_directories]
            run_command(["gcc", "-O2", "-Wall", "-Wextra", "-Werror", *includes, "-c", source, "-o", object_file])
        link_flags = [f"-L{build_directory}", "-Wl,-rpath,$ORIGIN", "-l:library.so", *self.library.link_flags, "-lm"]
        run_command(["gcc", object_file, *link_flags, "-o", build_directory / "workload.new"])
        # Replace it atomically, because a concurrent run may be executing the old one.
        return (build_directory / "workload.new").replace(build_directory / "workload")
