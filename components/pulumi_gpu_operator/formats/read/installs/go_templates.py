"""YAML with Go templates in it, which are marked as unknown and never run."""

import re

MASK = "__template__"
_ACTION = re.compile(rb"\{\{[^\n]{0,1000}?\}\}")
_ACTION_LINE = re.compile(rb"(?m)^[ \t]*\{\{[^\n]*\}\}[ \t]*\r?$")


def masked(data: bytes) -> bytes:
    """The file as YAML with the same lines, and MASK in the place of each template in a value."""
    return _ACTION.sub(MASK.encode(), _ACTION_LINE.sub(b"", data))


def first_control_line(data: bytes) -> int | None:
    """The first line that is only a template, such as an `if` or an `include`. It may add or remove anything."""
    match = _ACTION_LINE.search(data)
    return data.count(b"\n", 0, match.start()) + 1 if match else None
