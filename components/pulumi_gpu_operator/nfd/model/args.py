"""Node Feature Discovery, under the keys of its own chart."""

from typing import Annotated

from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Since, Until
from pulumi_gpu_operator.core.model.scalars import Duration, Labels, PlainText, Reference, Syntax

from .daemons import NfdGc, NfdMaster, NfdTopologyUpdater, NfdWorker

_Override = Annotated[str, Syntax(r"([a-z0-9][-.a-z0-9]*)?", "a name of lower-case letters, digits, - and .")]


class NfdPrometheus(Model):
    """A PodMonitor for NFD's daemons. It needs the Prometheus Operator."""

    enable: bool | None = None
    """Create it."""
    scrape_interval: Duration | None = None
    """The time between scrapes."""
    labels: Labels | None = None
    """Labels by which Prometheus selects it."""


class NodeFeatureDiscoveryArgs(Image):
    """Labels nodes with their hardware and OS, which is how the operator finds GPUs."""

    enabled: bool | None = None
    """Install it. A cluster must have exactly one."""
    node_feature_rules: bool | None = None
    """Add NVIDIA's NodeFeatureRule, whoever installs NFD."""
    name_override: _Override | None = None
    """Replaces node-feature-discovery in names and selectors. Changing it replaces the daemons."""
    fullname_override: _Override | None = None
    """Starts the names of its objects, in place of the release name and node-feature-discovery."""
    namespace_override: Reference | None = None
    """A namespace to run in other than the operator's. It must exist, and allow host mounts."""
    priority_class_name: Reference | None = None
    """The priority class of all its pods."""
    feature_gates: dict[PlainText, bool] | None = None
    """NFD's feature gates, for the master and the workers."""
    enable_node_feature_api: Annotated[bool | None, Until("v24.9")] = None
    """Workers report through NodeFeature objects. If false, they call the master over gRPC."""
    checksum_values_only: Annotated[bool | None, Since("v26.7.0")] = None
    """Leave names and versions out of the checksum that restarts a daemon when its `config` changes."""
    master: NfdMaster | None = None
    worker: NfdWorker | None = None
    gc: NfdGc | None = None
    topology_updater: NfdTopologyUpdater | None = None
    prometheus: NfdPrometheus | None = None
