"""Reads a YAML file that is held inside a setting, within limits of size and depth."""

from functools import lru_cache
from typing import Any, NamedTuple

import yaml

MOST_BYTES = 1 << 20
"""What a ConfigMap holds."""


_MOST_DEPTH = 20


_MOST_NODES = 200_000


class Parsed(NamedTuple):
    tree: Any
    """Shared by all callers, so not to be changed."""
    fault: str = ""
    """Why there is no tree, with none of the text."""


@lru_cache(maxsize=4096)
def parse(text: str) -> Parsed:
    if len(text.encode(errors="replace")) > MOST_BYTES:
        return Parsed(None, "is larger than the 1 MiB that a ConfigMap holds")
    try:
        if not _is_modest(text):
            return Parsed(None, "is nested too deeply, or repeats too much through aliases")
        # The operands read the first document and no further.
        return Parsed(next(yaml.load_all(text, yaml.CSafeLoader), None))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        # PyYAML lets the last three out for a scalar that belies its tag.
        mark = getattr(error, "problem_mark", None)
        return Parsed(None, "is not valid YAML" + (f" (line {mark.line + 1} of it)" if mark else ""))


def first_repeated_key(text: str) -> tuple[int, int] | None:
    """The two lines on which one map has the same key. None too for a file that cannot be parsed."""
    if parse(text).fault:
        return None
    waiting = [next(yaml.compose_all(text, yaml.CSafeLoader), None)]
    for node in waiting:
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if key.value in lines and key.value != "<<":
                    return lines[key.value], line
                lines[key.value] = line
                waiting.append(value)
    return None


def _is_modest(text: str) -> bool:
    """Measures the document with its aliases expanded, before anything recurses into it."""
    open_nodes: list[list[Any]] = [[None, 0, 0]]  # Anchor, nodes inside, levels inside.
    anchored: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
        size, levels = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([event.anchor, 1, 0])
            anchored[event.anchor] = (_MOST_NODES + 1, 0)  # Until it closes, an alias to it is a cycle.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, inside, below = open_nodes.pop()
            size, levels = anchored[anchor] = (inside, below + 1)
        elif isinstance(event, yaml.ScalarEvent):
            size, levels = anchored[event.anchor] = (1 + len(event.value) // 64, 0)
        elif isinstance(event, yaml.AliasEvent):
            size, levels = anchored.get(event.anchor, (1, 0))
        elif isinstance(event, yaml.DocumentEndEvent):
            break
        open_nodes[-1][1] += size
        open_nodes[-1][2] = max(open_nodes[-1][2], levels)
        if open_nodes[-1][1] > _MOST_NODES or len(open_nodes) + levels > _MOST_DEPTH:
            return False
    return True
