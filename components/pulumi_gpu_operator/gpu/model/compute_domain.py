"""The kinds of the DRA driver for multi-node NVLink. Workload owners create them; we only install their CRDs."""

from typing import Annotated, Any, Literal, TypeAlias

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd

Readiness: TypeAlias = Annotated[Literal["Ready", "NotReady"] | None, Crd(default="NotReady")]


def _keyed_by(key: str) -> Crd:
    keywords: dict[str, Any] = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]}
    return Crd(**keywords)


class ClaimTemplate(Model):
    """The ResourceClaimTemplate to create."""

    name: str
    """Its name."""


class Channel(Model):
    """The IMEX channel that the domain's pods claim."""

    resource_claim_template: ClaimTemplate
    allocation_mode: Annotated[Literal["All", "Single"] | None, Crd(default="Single")] = None
    """Whether a claim gets every channel or one."""


class ComputeDomainSpec(Model):
    """Nodes that share GPU memory over NVLink."""

    num_nodes: int
    """How many nodes take part."""
    channel: Channel


class Member(Model):
    """A node in a domain."""

    clique_id: str
    ip_address: str
    index: int | None = None
    status: Readiness = None


class DomainNode(Member):
    name: str


class CliqueDaemon(Member):
    node_name: str


class ComputeDomainStatus(Model):
    """How far the domain has formed."""

    status: Annotated[Readiness, Crd(required=True)] = None
    nodes: Annotated[list[DomainNode] | None, _keyed_by("name")] = None


class ComputeDomainClique(Model):
    """The DRA driver's record of one NVLink partition."""

    daemons: Annotated[list[CliqueDaemon] | None, _keyed_by("nodeName")] = None
