"""Prints Markdown tables."""

from collections.abc import Iterable


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(format_cell, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(titles)
    print_row("---" for _ in titles)
