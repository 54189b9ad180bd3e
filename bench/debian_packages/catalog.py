"""The packages, with their build and test commands. Each is small, and has loops over arrays and fast tests.

Terms:
- test runner: the build system's command that runs all tests and prints one outcome line for each.
"""

from dataclasses import dataclass
from enum import Enum


class BuildSystem(Enum):
    """A build system: its Debian packages, its build and test commands, and the regex of an outcome line."""

    MAKE = ("make", "make", "", "")
    AUTOTOOLS = ("make", "make all check TESTS=", "make -k check", r"^(?P<outcome>X?PASS|X?FAIL|SKIP): (?P<test>\S+)$")
    CMAKE = (
        "cmake make ninja-build",
        "cmake --build obj -j1",
        "ctest --test-dir obj --output-on-failure",
        r"Test +#\d+: (?P<test>\S+) \.*[ *]+(?P<outcome>.*?) +[\d.]+ sec$",
    )
    MESON = (
        "meson ninja-build",
        "ninja -C obj -j1",
        "meson test -C obj --no-rebuild --num-processes=1 --timeout-multiplier=0",
        r"^ *\d+/\d+ (?P<test>.*?) +(?P<outcome>[A-Z]+) +[\d.]+s",
    )

    def __init__(self, dependencies: str, build_command: str, test_command: str, outcome_pattern: str) -> None:
        self.dependencies = dependencies.split()
        self.build_command, self.test_command, self.outcome_pattern = build_command, test_command, outcome_pattern


@dataclass(frozen=True)
class Package:
    name: str
    language: str
    build_system: BuildSystem
    configure_options: str = ""
    # Replaces the build system's default build command.
    build_command: str = ""
    # Options for the test runner.
    test_options: str = ""
    # For a package without a test runner. The output of these commands is compared too.
    test_commands: tuple[str, ...] = ()
    # Whether the default selection for a cross compiler includes it.
    is_cross_default: bool = False


CMAKE_SHARED_OPTION = "-DBUILD_SHARED_LIBS=ON"
# The only test that libgsm ships with its data does not exercise the codec. Any file is valid as samples.
GSM_ROUND_TRIP = "bin/toast -l <ChangeLog >coded && bin/untoast -l <coded >decoded && cksum coded decoded"
# MINPACK's test drivers in double precision, which its makefile does not build, and the input file of each.
MINPACK_DRIVERS = {"file15": "file21", "file16": "file21", "file17": "file22", "file18": "file22", "file19": "file22"}

PACKAGES = [
    Package(
        "bzip2",
        "C",
        BuildSystem.MAKE,
        build_command='make bzip2 CC="$CC" CFLAGS="-Wall -Winline $CFLAGS $CPPFLAGS" LDFLAGS="$LDFLAGS"',
        test_commands=("make test",),
        is_cross_default=True,
    ),
    Package("cminpack", "C", BuildSystem.CMAKE, f"{CMAKE_SHARED_OPTION} -DCMINPACK_PRECISION=d -DUSE_BLAS=OFF"),
    Package(
        "libaec",
        "C",
        BuildSystem.CMAKE,
        "-G'Unix Makefiles'",
        test_options="-E 'code_options|buffer_sizes|sampledata'",
        is_cross_default=True,
    ),
    Package("libccd", "C", BuildSystem.CMAKE, "-DBUILD_TESTING=ON", test_options="-E bench"),
    Package("libcerf", "C", BuildSystem.AUTOTOOLS, test_commands=("test/test_libcerf_1",)),
    Package(
        "libedlib",
        "C++",
        BuildSystem.MESON,
        "--default-library=shared",
        test_options="--test-args=2 runTests hello",
        is_cross_default=True,
    ),
    Package(
        "libgsm",
        "C",
        BuildSystem.MAKE,
        build_command='make all add-test/add CC="$CC -ansi" LDFLAGS="$LDFLAGS" '
        'CCFLAGS="-c -DNeedFunctionPrototypes=1 -Wall $CFLAGS $CPPFLAGS"',
        test_commands=("add-test/add <add-test/add_test.dta", GSM_ROUND_TRIP),
        is_cross_default=True,
    ),
    Package("libmd", "C", BuildSystem.AUTOTOOLS, is_cross_default=True),
    Package(
        "libogg",
        "C",
        BuildSystem.AUTOTOOLS,
        build_command="make",
        test_commands=("src/test_bitwise", "src/test_framing"),
    ),
    Package("librsync", "C", BuildSystem.CMAKE, "-DBUILD_RDIFF=OFF"),
    Package("libsoxr", "C", BuildSystem.CMAKE, "-DWITH_OPENMP=OFF", test_options="-E 192000"),
    Package("libyaml", "C", BuildSystem.CMAKE, CMAKE_SHARED_OPTION),
    Package(
        "lzo2", "C", BuildSystem.CMAKE, "-DENABLE_SHARED=ON -DENABLE_STATIC=OFF", test_options="-E 'lzotest-0[23]'"
    ),
    Package(
        "minpack",
        "Fortran",
        BuildSystem.AUTOTOOLS,
        build_command=f"make && for driver in {' '.join(MINPACK_DRIVERS)}; do "
        "$F77 $FFLAGS $LDFLAGS -o $driver -x f77 ex/$driver -L.libs -lminpack -Wl,-rpath,$PWD/.libs || exit; done",
        test_commands=tuple(f"./{driver} <ex/{data}" for driver, data in MINPACK_DRIVERS.items()),
    ),
    Package("tinyxml2", "C++", BuildSystem.MESON),
    Package("uchardet", "C++", BuildSystem.CMAKE, "-DBUILD_STATIC=OFF -DCHECK_SSE2=OFF", is_cross_default=True),
]
