"""An image that the cluster will pull, and the setting that names it."""

from typing import Any, NamedTuple

from .config import Config
from .kubernetes.image import image_parts, join_image_parts
from .tree import Path


class Image(NamedTuple):
    reference: Any
    """An Output if any part is one. Where `needs` is set, <os> and <kernel> stand for what is missing."""
    path: Path
    """The setting that it comes from."""
    needs: str | None = None
    """`--node-os`, `--kernel`, or both joined by `and`."""
    variant: tuple[str | None, ...] = ()
    """The OS and kernel that it is for, which tell one setting's images apart even while they are Outputs."""


def section_image(config: Config, key: str) -> Image:
    """The image that a section names with its `repository`, `image` and `version`."""
    return Image(join_image_parts(image_parts(config.values, key)), (key,))
