"""Downloads Debian source packages and installs binary packages."""

from collections.abc import Iterable
from pathlib import Path

from bench.common.paths import PROJECT_ROOT, create_work_directory
from bench.common.process import run_command


def fetch_debian_source(package: str, suite: str = "bookworm") -> Path:
    """Return the upstream source tree of `package` in `suite`, downloaded once from the mirror that apt uses."""
    source_directory = create_work_directory(f"src/{package}")
    lists_directory = create_work_directory(f"src/apt-{suite}/partial").parent
    if not any(source_directory.iterdir()):
        mirrors = run_command(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).split()
        mirror = next(uri for uri in mirrors if uri.endswith("/debian/"))
        source_list = lists_directory.with_suffix(".list")
        source_list.write_text(
            f"deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {suite} main\n"
        )
        settings = {
            "Etc::sourcelist": source_list,
            "Etc::sourceparts": "-",
            "State::lists": lists_directory,
            "Cache": create_work_directory("src/apt-cache"),
        }
        apt_get = ["apt-get", *(f"-oDir::{key}={value}" for key, value in settings.items())]
        run_command([*apt_get, "update"])
        run_command([*apt_get, "source", "--download-only", "--tar-only", package], source_directory.parent)
        archive = next(source_directory.parent.glob(f"{package}_*.orig.tar.?z"))
        run_command(["tar", "--strip-components=1", "-xf", archive], source_directory)
    return source_directory


def install_packages(packages: Iterable[str]) -> None:
    """Install those of `packages` that are missing. For dependencies that a benchmark's options decide."""
    script = 'source scripts/common.sh; install_packages "$@"'
    run_command(["bash", "-c", script, "bash", *sorted(packages)], PROJECT_ROOT)
