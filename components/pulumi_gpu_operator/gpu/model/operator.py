"""The operator itself: its section of the ClusterPolicy, and its own Deployment."""

from typing import Annotated, ClassVar, Literal

from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.kubernetes.monitoring import ServiceMonitor
from pulumi_gpu_operator.core.kubernetes.pods import OperatorEnvVar, Resources
from pulumi_gpu_operator.core.kubernetes.scheduling import Affinity, Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, Crd, Since, Until
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.model.scalars import Annotations, Labels, Reference, Syntax
from pulumi_gpu_operator.core.tree import Tree

from .operand import Section


class OperatorMetrics(Model):
    """The operator's own metrics."""

    service_monitor: ServiceMonitor | None = None


class Logging(Model):
    """The operator's log."""

    level: Annotated[str, Syntax(r"debug|info|error|panic|[1-9]\d*", "debug, info, error or a number")] | None = None
    """How much is logged. A higher number logs more."""
    time_encoding: Literal["epoch", "millis", "nano", "iso8601", "rfc3339", "rfc3339nano"] | None = None
    """The form of timestamps."""
    devel_mode: bool | None = None
    """Log for people rather than machines, in place of the other two settings."""


class OperatorPolicy(Section):
    """Settings for all that the operator deploys."""

    key: ClassVar[str] = "operator"

    runtime_class: Annotated[Reference | None, Crd(default="nvidia")] = None
    """The RuntimeClass that operands run with. The operator creates it."""
    use_ocp_driver_toolkit: bool | None = None
    """On OpenShift, build the driver with the Driver Toolkit, as the operator does unless this is false."""
    metrics: Annotated[OperatorMetrics | None, Since("v26.7.0")] = None
    init_container: Annotated[Image | None, Until("v25.10")] = None
    """The image of the DCGM exporter's init container on OpenShift."""
    default_runtime: Annotated[
        Literal["docker", "crio", "containerd"] | None,
        Until(None),
        Crd(default="docker", required=True, until="25.10"),
        Crd(enum=None, since="26.3"),
    ] = None
    """Once the container runtime. The operator reads that from the nodes."""
    labels: Labels | None = None
    """Labels on the operator's own objects and pod. For operands, use `daemonsets.labels`."""
    annotations: Annotations | None = None
    """Annotations on the operator's pod. For operands, use `daemonsets.annotations`."""


class Operator(OperatorPolicy, Image):
    """The controller that deploys and watches the operands."""

    enabled: Annotated[bool | None, LOCAL] = None
    """Install the controller. Set it false where OLM does, to manage only the custom resources."""
    env: Annotated[list[OperatorEnvVar] | None, LOCAL] = None
    """More environment variables for the controller."""
    resources: Annotated[Resources | None, LOCAL] = None
    logging: Annotated[Logging | None, LOCAL] = None
    priority_class_name: Annotated[Reference | None, LOCAL] = None
    """The priority class of its pod."""
    node_selector: Annotated[Labels | None, LOCAL] = None
    """Labels of the nodes that it may run on."""
    tolerations: Annotated[list[Toleration] | None, LOCAL] = None
    """The taints that it tolerates, in place of the default ones."""
    affinity: Annotated[Affinity | None, LOCAL] = None
    scc: Annotated[bool | None, LOCAL] = None
    """Create OpenShift's SecurityContextConstraints for it, as platform `openshift` does."""

    @classmethod
    def section_of(cls, values: Tree) -> Tree:
        # The controller never reads labels or annotations here; as in the chart, they go on its own objects.
        own = {*fields(Image), "labels", "annotations"}
        return {key: value for key, value in super().section_of(values).items() if key not in own}
