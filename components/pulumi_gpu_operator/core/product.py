"""What the generic code needs to know of a product, such as the GPU Operator or NFD."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from .config import Config
from .images import Image
from .tree import Tree

NodeGroup = TypeVar("NodeGroup")


class Part(NamedTuple):
    """Objects that belong together, and that one component parents."""

    role: Literal[
        "namespace", "support", "nfd", "operator", "operand", "policy", "driver", "network", "karpenter", "extra"
    ]
    name: str
    objects: dict[str, Tree]
    """By purpose, which names the Pulumi resource and so must never change."""
    settings: Tree | None = None
    """For an operand, its section of the custom resource."""


@dataclass(frozen=True)
class Product(Generic[NodeGroup]):
    """One thing that a description can install. Each function gives nothing where the product is switched off."""

    crds: Callable[[Config], Iterable[Tree]]
    parts: Callable[[Config], Iterable[Part]]
    """Every other object, in the order of creation."""
    images: Callable[[Config], Iterable[Image]]
    """The images in those objects."""
    operand_images: Callable[[Config, Sequence[NodeGroup] | None], Iterable[Image]]
    """The images that its controller runs on those nodes, which by default are the pools."""
    rules: str
    """The module or package that holds its rules. It is imported when a check first runs."""
