"""Terraform's files as trees. What needs a variable, a resource or most functions is UNKNOWN."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.documents import MAX_DEPTH, MAX_VALUES, decode, unquoted
from pulumi_gpu_operator.formats.read.source import Block, Items, Map, Scalar, Source

_WRAPPERS = ("expression", "literal_value", "collection_value", "template_expr")
_ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4})')
_MAX_TEXT = 2**20


class FileContent(str):
    """The path that `file()` was called with."""


def parse(data: bytes, file: str) -> Node:
    """The body of a file."""
    text = decode(data, file).replace("\r\n", "\n") + "\n"
    root = Parser(Language(tree_sitter_hcl.language())).parse(text.encode()).root_node
    if root.has_error:
        node = root
        while broken := next((child for child in node.children if child.has_error), None):
            node = broken
        raise Source(None, file, line_of(node)).unreadable("Is not valid HCL.", "Run `terraform validate`.")
    return next(_children(root, "body"), root)


def blocks(body: Node, *header: str) -> Iterator[tuple[list[str], Node]]:
    """The labels and the body of each block whose type and labels start with these words."""
    for block in _children(body, "block"):
        words = [text_of(word).strip('"') for word in _children(block, "identifier", "string_lit")]
        if tuple(words[: len(header)]) == header:
            yield words[1:], next(_children(block, "body"), block)


def attributes(body: Node) -> dict[str, Node]:
    return {text_of(each.children[0]): next(_children(each, "expression")) for each in _children(body, "attribute")}


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def _children(node: Node, *types: str) -> Iterator[Node]:
    return (child for child in node.named_children if child.type in types)


@dataclass
class Evaluator:
    file: str
    local: Callable[[str], tuple[str, Node] | None]
    """Finds the file and the expression of a local value."""
    steps: int = field(default=0, init=False)

    def body(self, body: Node) -> Source:
        """A block's attributes."""
        return Source(self._map(attributes(body), 0), self.file, line_of(body))

    def value(self, node: Node, depth: int) -> Any:
        self.steps += 1
        if depth > 4 * MAX_DEPTH or self.steps > MAX_VALUES:
            raise Source(None, self.file, line_of(node)).unreadable("Is too deep or too large, or refers to itself.")
        text, depth = text_of(node), depth + 1
        parts = [child for child in node.named_children if child.type != "comment"]
        if text == "path.module":
            return "."
        if re.fullmatch(r"local\.[\w-]+", text) and (local := self.local(text.removeprefix("local."))):
            return self._in_file(*local, depth)
        if node.type in _WRAPPERS and len(parts) == 1:
            return self.value(parts[0], depth)
        match node.type:
            case "bool_lit" | "null_lit" | "numeric_lit":
                return unquoted(text)
            case "operation" if re.fullmatch(r"-[\d.]+", text):
                return unquoted(text)
            case "string_lit" | "quoted_template":
                return self._template(node, parts[0].end_byte, parts[-1].start_byte, depth)
            case "heredoc_template":
                return self._heredoc(node, depth)
            case "tuple":
                return self._list(list(_children(node, "expression")), depth)
            case "object":
                return self._object(node, depth)
            case "function_call":
                return self._call(text_of(parts[0]), list(_children(parts[-1], "expression")), depth)
        return UNKNOWN

    def _in_file(self, file: str, node: Node, depth: int) -> Any:
        outer, self.file = self.file, file
        value = self.value(node, depth)
        self.file = outer
        # A heredoc's lines would be taken for those of the outer file.
        return str(value) if isinstance(value, Block) and file != outer else value

    def _list(self, nodes: list[Node], depth: int) -> Items:
        items = Items(self.value(node, depth) for node in nodes)
        items.lines = list(map(line_of, nodes))
        items.files = dict.fromkeys(range(len(nodes)), self.file)
        return items

    def _map(self, nodes: dict[str, Node], depth: int) -> Map:
        result = Map({key: self.value(node, depth) for key, node in nodes.items()})
        result.lines = {key: line_of(node) for key, node in nodes.items()}
        result.files = dict.fromkeys(nodes, self.file)
        return result

    def _object(self, node: Node, depth: int) -> Any:
        nodes = {}
        for element in _children(node, "object_elem"):
            key_node, value_node = _children(element, "expression")
            is_bare = re.fullmatch(r"[\w-]+", text_of(key_node))
            key = text_of(key_node) if is_bare else self.value(key_node, depth)
            if not isinstance(key, str):
                return UNKNOWN
            nodes[key] = value_node
        return self._map(nodes, depth)

    def _call(self, function: str, arguments: list[Node], depth: int) -> Any:
        if function not in ("file", "yamlencode", "jsonencode") or len(arguments) != 1:
            return UNKNOWN
        value = self.value(arguments[0], depth)
        if function == "file":
            return FileContent(value) if isinstance(value, str) else UNKNOWN
        # Helm decodes it again, so the map can stand for its own text.
        return Encoded(value) if isinstance(value, dict) else UNKNOWN

    def _heredoc(self, node: Node, depth: int) -> Any:
        source = node.text or b""
        start, end = node.start_byte + source.index(b"\n") + 1, node.start_byte + source.rindex(b"\n") + 1
        text = self._template(node, start, end, depth)
        if text is UNKNOWN:
            return UNKNOWN
        return Block.starting_at(textwrap.dedent(text) if source.startswith(b"<<-") else text, line_of(node) + 1)

    def _template(self, node: Node, start: int, end: int, depth: int) -> Any:
        def literal(first: int, last: int) -> str:
            text = (node.text or b"")[first - node.start_byte : last - node.start_byte].decode()
            if node.type != "heredoc_template":
                text = _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
            return text.replace("$${", "${").replace("%%{", "%{")

        result = ""
        for part in _children(node, "template_interpolation", "template_directive"):
            expression = next(_children(part, "expression"), None)
            value = self.value(expression, depth) if expression else UNKNOWN
            if (part.start_byte, part.end_byte) == (start, end):
                return value
            if isinstance(value, FileContent) or not isinstance(value, str | Scalar) or len(result) > _MAX_TEXT:
                return UNKNOWN
            result += literal(start, part.start_byte) + (value.text if isinstance(value, Scalar) else value)
            start = part.end_byte
        return result + literal(start, end)


@dataclass(frozen=True)
class Encoded:
    """The map that `yamlencode()` or `jsonencode()` was called with."""

    tree: Any
