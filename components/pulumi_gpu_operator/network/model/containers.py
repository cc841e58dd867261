"""What the sections of a policy have in common: an image, resources and environment variables."""

from typing import Annotated, Any, TypeAlias

from pydantic import Discriminator, Tag

from pulumi_gpu_operator.core.kubernetes.pods import Resources
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ATOMIC_MAP, LOCAL, Crd, Since
from pulumi_gpu_operator.core.model.scalars import PlainText, Quantity, Reference, Text

_REQUIRED_BEFORE_GLOBAL = Crd(required=True, until="26.1")

JsonText: TypeAlias = Annotated[Text, Tag("text")]
AS_TEXT = Crd(type="string")


def text_or(model: type[Model]) -> Discriminator:
    """Tells typed settings, tagged with their class's name, from the JSON text that NVIDIA's resource holds."""

    def form(value: Any) -> str:
        return model.__name__ if isinstance(value, dict | model) else "text"

    return Discriminator(form)


class NetworkImage(Model):
    """A container image. Each part that is left out comes from the release."""

    repository: Annotated[Text | None, Crd(pattern=r"[a-zA-Z0-9\.\-\/]+"), _REQUIRED_BEFORE_GLOBAL] = None
    """The registry and path, without the image's name."""
    image: Annotated[Text | None, Crd(pattern=r"[a-zA-Z0-9\-]+", required=True)] = None
    """The image's name."""
    version: Annotated[Text | None, _REQUIRED_BEFORE_GLOBAL] = None
    """The tag, or a digest that starts with `sha256:`."""


class ContainerResources(Resources):
    """The resources of one container."""

    name: PlainText
    """The container. A list without one of the pod's containers takes that container's defaults away."""


class NicContainer(NetworkImage):
    """Something that the Network Operator runs."""

    image_pull_secrets: Annotated[list[Reference] | None, Crd(default=[])] = None
    """Names of Secrets, in the Network Operator's namespace, that give access to the registry."""
    container_resources: list[ContainerResources] | None = None
    """CPU and memory, by container."""


class NicComponent(NicContainer):
    """A section of a policy. It is deployed when it is set, even empty."""

    enabled: Annotated[bool | None, LOCAL] = None
    """False leaves the section out, even where a pool's `fabric` would bring it."""


class KeyReference(Model):
    """One key of a ConfigMap or Secret."""

    name: Annotated[Reference | None, Crd(default="")] = None
    """The object's name."""
    key: PlainText
    """The key."""
    optional: bool | None = None
    """Start the container even if the key is missing."""


class FieldReference(Model):
    """A field of the pod."""

    api_version: PlainText | None = None
    """The version of the pod's schema."""
    field_path: PlainText
    """The field, such as spec.nodeName."""


class FileKeyReference(Model):
    """One variable in a file of them."""

    volume_name: PlainText
    """The volume that holds the file."""
    path: PlainText
    """The file's path in the volume."""
    key: PlainText
    """The variable."""
    optional: Annotated[bool | None, Crd(default=False)] = None
    """Start the container even if it is missing."""


class ResourceReference(Model):
    """A container's request or limit."""

    container_name: PlainText | None = None
    """The container."""
    resource: PlainText
    """The amount, such as limits.cpu."""
    divisor: Quantity | None = None
    """The unit in which it is given."""


class ValueSource(Model):
    """Where a variable's value is read from."""

    config_map_key_ref: Annotated[KeyReference | None, ATOMIC_MAP] = None
    secret_key_ref: Annotated[KeyReference | None, ATOMIC_MAP] = None
    field_ref: Annotated[FieldReference | None, ATOMIC_MAP] = None
    file_key_ref: Annotated[FileKeyReference | None, ATOMIC_MAP, Since("v26.1.0")] = None
    resource_field_ref: Annotated[ResourceReference | None, ATOMIC_MAP] = None


class NicEnvVar(Model):
    """An environment variable."""

    name: PlainText
    """The variable's name."""
    value: Text | None = None
    """Its value."""
    value_from: ValueSource | None = None
