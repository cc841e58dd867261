"""Container images, in the three parts that NVIDIA splits them into."""

from typing import Annotated, Any, Literal

from pulumi_gpu_operator.core.comparison import as_written, value_at, when_known
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ANY_TEXT, Crd
from pulumi_gpu_operator.core.model.scalars import Reference, Text
from pulumi_gpu_operator.core.tree import Tree

IMAGE_PARTS = ("repository", "image", "version")


class Image(Model):
    """A container image."""

    repository: Text | None = None
    """The registry and path, without the image's name."""
    image: Annotated[Text | None, Crd(pattern=r"[a-zA-Z0-9\-]+")] = None
    """The image's name, or the whole reference when repository and version are empty."""
    version: Text | None = None
    """The tag, or a digest that starts with `sha256:`."""
    image_pull_policy: Annotated[Literal["Always", "IfNotPresent", "Never"] | None, ANY_TEXT] = None
    """When the kubelet pulls it."""
    image_pull_secrets: list[Reference] | None = None
    """Names of Secrets, in the operator's namespace, that give access to the registry."""


def image_reference(image: Tree) -> Any:
    """The reference as the operator joins it, before any OS suffix. An Output if any part is one."""
    return when_resolved(join_image, *(image.get(part, "") for part in IMAGE_PARTS))


def join_image(repository: str, name: str, version: str) -> str:
    if not repository and not version:
        return name
    return f"{repository}/{name}{'@' if version.startswith('sha256:') else ':'}{version}"


def image_parts(values: Tree, section: str) -> tuple[Any, ...]:
    image = value_at(values, section)
    return tuple(as_written(value_at(image, (part,))) for part in IMAGE_PARTS)


def join_image_parts(parts: tuple[Any, ...]) -> Any:
    """The reference that a repository, an image and a version make, which is empty where all are."""
    return when_known(join_image, *("" if part is None else part for part in parts))
