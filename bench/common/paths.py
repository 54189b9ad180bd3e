"""Paths of the project, of the clonescan command and of the directory that holds all benchmark output."""

import os
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parents[2]
WORK_DIRECTORY = Path(os.environ.get("CLONESCAN_BENCH_DIR", PROJECT_ROOT / "target" / "bench")).absolute()
CLONESCAN = Path(os.environ.get("CLONESCAN", PROJECT_ROOT / "target" / "release" / "clonescan"))


def create_work_directory(relative_path: str) -> Path:
    """Return WORK_DIRECTORY / relative_path, created if it does not exist."""
    path = WORK_DIRECTORY / relative_path
    path.mkdir(parents=True, exist_ok=True)
    return path
