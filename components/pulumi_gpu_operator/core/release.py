"""A release of a product: its defaults, its permissions, and how its version compares."""

import re
from dataclasses import dataclass

from .tree import Tree


def numbers(version: str) -> tuple[int, ...]:
    """The leading numbers of a version or tag: (1, 17, 8) for `v1.17.8-ubuntu20.04`, () for a digest."""
    match = re.match(r"v?(\d+(?:\.\d+)*)", version)
    return tuple(map(int, match[1].split("."))) if match else ()


@dataclass(frozen=True)
class Release:
    version: str
    defaults: Tree
    """The chart's defaults, images included, under the model's paths."""
    permissions: Tree
    """For each role: `group/resource resource...` to its verbs."""
    crds: tuple[Tree, ...] = ()
    """Set only for a chart that the user pulled. Otherwise they come from the model."""

    @property
    def series(self) -> tuple[int, ...]:
        return numbers(self.version)[:2]

    def since(self, version: str) -> bool:
        """Whether this is of that version's series or a later one. `26.3` and `v26.3.3` mean the same."""
        return self.series >= numbers(version)[:2]

    def until(self, version: str) -> bool:
        """Whether this is of that version's series or an earlier one."""
        return self.series <= numbers(version)[:2]


def split_image(reference: str) -> Tree:
    """A whole reference as NVIDIA's repository, image and version."""
    repository, _, rest = reference.rpartition("/")
    image, _, version = rest.partition("@" if re.fullmatch(r"[^:]*@.*", rest) else ":")
    return {"repository": repository, "image": image, "version": version}
