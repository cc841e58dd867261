"""A release of a product: its defaults, its permissions, and how its version compares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from .tree import Tree


@lru_cache(maxsize=1024)
def numbers(version: str) -> tuple[int, ...]:
    """The leading numbers of a version or tag: (1, 17, 8) for `v1.17.8-ubuntu20.04`, () for a digest."""
    match = re.match(r"v?(\d+(?:\.\d+)*)", version)
    return tuple(map(int, match[1].split("."))) if match else ()


def last_patches(versions: Iterable[str]) -> dict[tuple[int, ...], str]:
    """By series, such as (25, 10). `versions` are oldest first."""
    return {numbers(version)[:2]: version for version in versions}


class Behaviour(NamedTuple):
    """Something that holds for a range of releases. Each product declares its own in `behaviours.py`.

    Both ends are included. An end is a whole series (`25.3`) or one patch (`25.3.2`), and None leaves it open.
    """

    since: str | None = None
    until: str | None = None


@dataclass(frozen=True)
class Release:
    version: str
    defaults: Tree
    """The chart's defaults, images included, under the model's paths."""
    permissions: Tree
    """For each role: `group/resource resource...` to its verbs."""
    crd_changes: Tree = field(default_factory=dict)
    """By name, where the chart's CRDs differ from those that the model generates."""
    new_settings: Tree = field(default_factory=dict)
    """Defaults of the chart's root resource for which the model has no field."""
    not_carried_over: tuple[str, ...] = ()
    """What the chart does and this library does not, in sentences."""
    is_shipped: bool = True
    borrowed_from: str | None = None
    """Set where only the version is known, and all else is that other release's. Nothing may be rendered from it."""

    @property
    def series(self) -> tuple[int, ...]:
        return numbers(self.version)[:2]

    def has(self, behaviour: Behaviour) -> bool:
        return self.since(behaviour.since) and self.until(behaviour.until)

    def since(self, first: str | None) -> bool:
        """Whether this is that release or a later one. For bounds held as data; code asks `has`."""
        return first is None or numbers(self.version) >= numbers(first)

    def until(self, last: str | None) -> bool:
        """Whether this is that release or an earlier one. A series, such as `26.3`, includes all its patches."""
        return last is None or numbers(self.version)[: len(numbers(last))] <= numbers(last)


def closest_version(versions: Sequence[str], wanted: str) -> str:
    """The one most like `wanted` among versions listed oldest first: the last up to it, in its own series if any."""
    target = numbers(wanted)
    candidates = [version for version in versions if numbers(version)[:2] == target[:2]] or versions
    earlier = [version for version in candidates if numbers(version)[: len(target)] <= target]
    return earlier[-1] if earlier else candidates[0]


def split_image(reference: str) -> Tree:
    """A whole reference as NVIDIA's repository, image and version."""
    repository, _, rest = reference.rpartition("/")
    image, _, version = rest.partition("@" if re.fullmatch(r"[^:]*@.*", rest) else ":")
    return {"repository": repository, "image": image, "version": version}
