"""Clusters that cannot reach the internet."""

from typing import Annotated, TypeAlias

from pulumi_gpu_operator.core.deferred import Output
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import SENSITIVE
from pulumi_gpu_operator.core.model.scalars import Name, PlainText, Reference, Syntax, Text

# Without a dot or a port, a container runtime takes the host for an account on Docker Hub.
_REGISTRY = r"(?=[^/]*[.:]|localhost(/|$))([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[a-z0-9][a-z0-9._-]*)*/?"
_A_REGISTRY = "a host with a dot or a port, then any path, and no https://, such as registry.example.com:5055/edge"
Registry: TypeAlias = Annotated[str | Output[str], Syntax(_REGISTRY, _A_REGISTRY, late=True)]
Digest: TypeAlias = Annotated[str, Syntax(r"sha256:[0-9a-f]{64}", "sha256: and 64 hexadecimal digits")]
ProxyUrl: TypeAlias = Annotated[
    str | Output[str], Syntax(r"(https?|socks5h?)://\S+", "a URL such as http://proxy.example.com:3128", late=True)
]


class RegistryLogin(Model):
    """Credentials from which a pull Secret is made, and attached to every pod."""

    username: Text
    """The user or robot account."""
    password: Annotated[Text, SENSITIVE]
    """Its password or token."""
    secret_name: Name | None = None
    """The Secret's name. The default is gpu-registry."""


class Mirror(Model):
    """Moves every image on a public registry to yours. One that you have set to a private registry stays there."""

    registry: Registry | None = None
    """Takes the place of each public host: nvcr.io/nvidia/driver becomes <registry>/nvidia/driver."""
    sources: dict[PlainText, Registry] | None = None
    """Other targets by source host or prefix, such as `registry.k8s.io` or `nvcr.io/nvidia`. The longest wins."""
    flat: bool | None = None
    """Keep only the last part of each name, for registries without nested paths: <registry>/driver."""
    images: dict[PlainText, Text] | None = None
    """The whole target of one image, with a tag if that differs too, by its source name without a tag."""
    digests: dict[PlainText, Digest] | None = None
    """Digests to pin, by source name and tag. A driver's digest fits one operating system only."""
    pull_secrets: list[Reference] | None = None
    """Names of Secrets, in the operator's namespace, that every pod pulls with."""
    login: RegistryLogin | None = None


class Proxy(Model):
    """The way out for the containers that download kernel packages: the driver, GDS, GDRCopy and the vGPU manager."""

    http: Annotated[ProxyUrl | None, SENSITIVE] = None
    """The proxy for plain HTTP."""
    https: Annotated[ProxyUrl | None, SENSITIVE] = None
    """The proxy for HTTPS."""
    no_proxy: list[PlainText] | None = None
    """Hosts, domains and address ranges to reach directly."""
    ca_certificate: Text | None = None
    """The certificate, in PEM form, of the authority that signs for the proxy or the package mirror."""
