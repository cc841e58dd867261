"""The DCGM exporter."""

from typing import Annotated, ClassVar, Literal

from pulumi_gpu_operator.core.kubernetes.monitoring import ServiceMonitor
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ANY_TEXT, LOCAL, Since
from pulumi_gpu_operator.core.model.scalars import Annotations, HostPath, Text
from pulumi_gpu_operator.gpu import behaviours

from .dcgm import Monitor
from .metrics import Metric
from .operand import Content, ParsedFiles
from .template import Site, Template


class ExporterService(Model):
    """The Service in front of the exporter."""

    type: Annotated[Literal["ClusterIP", "NodePort", "LoadBalancer"] | None, ANY_TEXT] = None
    """How far it is exposed."""
    internal_traffic_policy: Annotated[Literal["Cluster", "Local"] | None, ANY_TEXT] = None
    """Local sends each client to the exporter on its own node."""


class HpcJobMapping(Model):
    """Labels metrics with the HPC job that uses each GPU."""

    enabled: bool | None = None
    """Whether to read the mapping."""
    directory: HostPath | None = None
    """Where on the node the workload manager writes it."""


class DcgmExporter(Monitor):
    """Serves GPU metrics to Prometheus, on port 9400."""

    key: ClassVar[str] = "dcgmExporter"
    contents: ClassVar[tuple[Content, ...]] = (Content("metrics", "config.name", "config.data", hashed=True),)

    config: ParsedFiles | None = None
    """The metrics to export, in `dcgm-metrics.csv`."""
    metrics: Annotated[list[Metric] | None, LOCAL] = None
    """The metrics to export, in place of the exporter's own list. They are added to any file in `config.data`."""
    extra_metrics: Annotated[list[Metric] | None, LOCAL] = None
    """More metrics, beside the exporter's own list or the one that you gave. A field that is there already stays."""

    service: Annotated[ExporterService | None, Since("v25.3.1")] = None
    service_monitor: ServiceMonitor | None = None
    annotations: Annotated[Annotations | None, Since("v26.3.2")] = None
    """Annotations on this DaemonSet alone."""
    host_network: Annotated[bool | None, Since("v26.3.0")] = None
    """Run in the node's network namespace."""
    host_pid: Annotated[bool | None, Since("v25.10.0")] = None
    """See all processes on the node, for metrics by process."""
    hpc_job_mapping: Annotated[HpcJobMapping | None, Since("v25.10.1")] = None
    enable_pod_labels: Annotated[bool | None, Since("v26.3.2")] = None
    """Copy pod labels to metrics. This lets the exporter read every pod in the cluster."""
    enable_pod_uid: Annotated[bool | None, Since("v26.3.2")] = None
    """Add the UID of the pod to metrics."""
    pod_label_allowlist_regex: Annotated[list[Text] | None, Since("v26.3.2")] = None
    """Copy only the pod labels that match one of these."""

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = cls.template(site, "nvidia-dcgm-exporter", "nvidia-dcgm-exporter")
        own = ("annotations", "config.name", "hostPID", "enablePodLabels", "enablePodUID", "podLabelAllowlistRegex")
        pod.reads("dcgm.enabled", "hostPaths.kubeletRootDir", *(f"dcgmExporter.{path}" for path in own))
        if pod.has("dcgmExporter.hpcJobMapping.enabled"):
            pod.reads("dcgmExporter.hpcJobMapping.directory", fallback="/var/lib/dcgm-exporter/job-mapping")
        if site.openshift and site.release.has(behaviours.EXPORTER_INIT_ON_OPENSHIFT):
            pod.runs("init-pod-nvidia-node-status-exporter", "operator.initContainer")
        if site.release.has(behaviours.EXPORTER_VARIABLES_ONLY_ON_OPENSHIFT) and not site.openshift:
            del pod.inputs["dcgmExporter.env"]
        return [pod]
