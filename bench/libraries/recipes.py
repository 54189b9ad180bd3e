"""The libraries of the benchmark, and the commands that build each with its own build system.

Terms:
- recipe: the shell commands that build only a library's static archives. They run in an empty directory, with the
  source directory in $SOURCE and the compiler in $COMPILER. The archives are position-independent, and are
  linked into a shared library, which is what a distribution ships.
- holdout library: one that was selected before any timing. Never fit the plugin's heuristics to it. The tables
  call it "untuned".
"""

from dataclasses import dataclass

AUTOTOOLS_CONFIGURE = (
    '"$SOURCE/configure" CC="$COMPILER" CFLAGS=-O2 --disable-shared --with-pic --disable-dependency-tracking'
)


@dataclass(frozen=True)
class Recipe:
    package: str
    configure_command: str
    make_command: str
    archives: tuple[str, ...]
    suite: str = "bookworm"
    driver: str = "gcc"


@dataclass(frozen=True)
class Library:
    # Its workload is workloads/NAME.c.
    name: str
    recipe: Recipe
    # "off" if the recipe disables its hand-written SIMD and assembly, or "none" if it has neither.
    simd_status: str
    # The directories of its public headers, relative to the source directory or the configured tree.
    include_directories: tuple[str, ...] = ("include",)
    link_flags: tuple[str, ...] = ()
    # Whether its own build lets the compiler reorder floating-point operations.
    uses_fast_math: bool = False
    is_holdout: bool = False
    # The Debian packages that its build needs, in addition to gcc and make.
    dependencies: tuple[str, ...] = ()


LIBRARIES = [
    Library(
        "blas",
        Recipe(
            "lapack",
            'cp "$SOURCE/make.inc.example" make.inc',
            'make -f "$SOURCE/BLAS/SRC/Makefile" VPATH="$SOURCE/BLAS/SRC" TOPSRCDIR=. FC="$COMPILER -fPIC"',
            ("librefblas.a",),
            driver="gfortran",
        ),
        simd_status="none",
        include_directories=(),
        dependencies=("gfortran",),
    ),
    Library(
        "flac",
        Recipe(
            "flac",
            f"{AUTOTOOLS_CONFIGURE} --disable-asm-optimizations --disable-ogg --disable-cpplibs --disable-programs",
            "make -C src/libFLAC libFLAC.la",
            ("src/libFLAC/.libs/libFLAC.a",),
        ),
        simd_status="off",
        # Its build adds -fassociative-math and -freciprocal-math.
        uses_fast_math=True,
    ),
    Library(
        "lame",
        Recipe(
            "lame",
            # No configure option disables the intrinsics, so sed removes HAVE_XMMINTRIN_H.
            f"{AUTOTOOLS_CONFIGURE} --disable-nasm --disable-frontend --disable-decoder"
            " && sed -i /HAVE_XMMINTRIN_H/d config.h",
            "make -C libmp3lame",
            ("libmp3lame/.libs/libmp3lame.a",),
        ),
        simd_status="off",
    ),
    Library(
        "vorbis",
        Recipe(
            "libvorbis",
            # -idirafter lets a compiler with its own sysroot find Debian's Ogg headers.
            f"{AUTOTOOLS_CONFIGURE} CPPFLAGS=-idirafter/usr/include",
            "make -C lib libvorbis.la libvorbisenc.la",
            ("lib/.libs/libvorbis.a", "lib/.libs/libvorbisenc.a"),
        ),
        simd_status="none",
        link_flags=("-logg",),
        dependencies=("libogg-dev", "pkg-config"),
        uses_fast_math=True,
    ),
    Library(
        "opus",
        Recipe(
            "opus",
            f"{AUTOTOOLS_CONFIGURE} --disable-asm --disable-intrinsics --disable-rtcd",
            "make libopus.la",
            (".libs/libopus.a",),
        ),
        simd_status="off",
    ),
    Library(
        "zlib",
        Recipe(
            "zlib",
            'CC="$COMPILER" CFLAGS="-O2 -fPIC" "$SOURCE/configure" --static',
            "make libz.a",
            ("libz.a",),
            # Bookworm's tarball is a .bz2, which fetch_debian_source does not match.
            suite="trixie",
        ),
        simd_status="none",
        include_directories=(".",),
    ),
    Library(
        "lcms2",
        Recipe(
            "lcms2", f"{AUTOTOOLS_CONFIGURE} --without-jpeg --without-tiff", "make -C src", ("src/.libs/liblcms2.a",)
        ),
        simd_status="none",
    ),
    Library(
        "libjpeg-turbo",
        Recipe(
            "libjpeg-turbo",
            'cmake "$SOURCE" -G "Unix Makefiles" -DCMAKE_C_COMPILER="$COMPILER" -DCMAKE_POSITION_INDEPENDENT_CODE=ON'
            " -DWITH_SIMD=OFF -DWITH_TURBOJPEG=OFF -DENABLE_SHARED=OFF",
            "make jpeg-static",
            ("libjpeg.a",),
        ),
        simd_status="off",
        include_directories=(".",),
        dependencies=("cmake",),
        is_holdout=True,
    ),
    Library(
        "speexdsp",
        Recipe(
            "speexdsp",
            f"{AUTOTOOLS_CONFIGURE} --disable-sse --disable-neon --disable-examples",
            "make -C libspeexdsp libspeexdsp.la",
            ("libspeexdsp/.libs/libspeexdsp.a",),
        ),
        simd_status="off",
        # A generated header is included without its directory.
        include_directories=("include", "include/speex"),
        is_holdout=True,
    ),
    Library(
        "libtommath",
        Recipe(
            "libtommath",
            'cp "$SOURCE"/makefile* .',
            'make VPATH="$SOURCE" CC="$COMPILER" CFLAGS=-fPIC libtommath.a',
            ("libtommath.a",),
        ),
        simd_status="none",
        include_directories=(".",),
        is_holdout=True,
    ),
]
