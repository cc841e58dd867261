"""How an install begins, changes and ends."""

from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import PlainText

Ownership: TypeAlias = Literal["create", "adopt", "skip"]


class Manage(Model):
    """Who owns the objects that others may share."""

    namespace: Ownership | None = None
    """Create the namespace (the default), adopt one that exists by adding Pod Security labels, or skip it."""
    crds: Ownership | None = None
    """Create the CRDs and keep ours current (the default), adopt those that others manage too, or skip them."""
    crds_in_state: bool | None = None
    """Make each CRD a Pulumi resource. It slows every preview, but needs no access beyond the provider's own."""


class Guard(Model):
    """Stops an update that would evict GPU workloads, remove a driver or strand pods as a side effect."""

    enabled: bool | None = None
    """On unless this is false."""
    allow: list[PlainText] | None = None
    """The changes to let through, by the tokens that the refusal printed."""


class Wait(Model):
    """Holds the update, and all that depends on it, until the GPUs work."""

    enabled: bool | None = None
    """On unless this is false."""
    timeout_seconds: Annotated[int, Ge(1)] | None = None
    """How long to wait. The default is 1800."""


class OnDestroy(Model):
    """What else to remove at the end. With either set, destroy needs `--run-program`."""

    delete_crds: bool | None = None
    """Delete the CRDs that this library applied, unless objects of their kinds remain."""
    prune_node_labels: bool | None = None
    """Take the operator's labels and annotations off the nodes, and NFD's if it was installed here."""
