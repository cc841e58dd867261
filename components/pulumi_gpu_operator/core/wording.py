"""Phrases that many messages share."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int = 5) -> str:
    """As in `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def counted(count: int, noun: str) -> str:
    """As in `1 node` and `2 nodes`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
