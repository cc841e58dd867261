"""The daemons of Node Feature Discovery."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Le
from pydantic import Field, WrapValidator

from pulumi_gpu_operator.core.kubernetes.pods import (
    OperatorEnvVar,
    PodSecurityContext,
    Probe,
    Resources,
    SecurityProfile,
    SeLinuxOptions,
)
from pulumi_gpu_operator.core.kubernetes.scheduling import Affinity, Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Since, Until
from pulumi_gpu_operator.core.model.scalars import (
    Annotations,
    Count,
    CountOrPercent,
    HostPath,
    Labels,
    PlainText,
    Reference,
    Syntax,
    Text,
)

_Port: TypeAlias = Annotated[int, Ge(1), Le(65535)]
_Period: TypeAlias = Annotated[str, Syntax(r"0?|(\d+(\.\d+)?(h|m|s|ms|us|ns))+", "a duration such as 30s or 1h")]


def _let_text_through(value: Any, validate: Callable[[Any], Any]) -> Any:
    # The chart takes text here too, and the rule `nfd-config-is-a-map` explains why it cannot work.
    return value if type(value) is str else validate(value)


_Config: TypeAlias = Annotated[dict[str, Any], WrapValidator(_let_text_through)]


class NfdServiceAccount(Model):
    """The account that a daemon runs as. By default the master creates one that the worker and gc share."""

    create: bool | None = None
    """Create it."""
    name: Reference | None = None
    """Its name."""
    annotations: Annotations | None = None
    """Its annotations, where it is created."""


class NfdRbac(Model):
    """A daemon's permissions."""

    create: bool | None = None
    """Create its role, and bind that to its account."""


class Capabilities(Model):
    """A container's Linux capabilities."""

    add: list[Text] | None = None
    """Those that it gains."""
    drop: list[Text] | None = None
    """Those that it loses."""


class ContainerSecurityContext(Model):
    """Security settings for one container."""

    privileged: bool | None = None
    """Give it all of the host's devices and capabilities."""
    allow_privilege_escalation: bool | None = None
    """Let a process gain more privileges than its parent."""
    read_only_root_filesystem: bool | None = None
    """Mount the image read-only."""
    run_as_user: Count | None = None
    """The user ID that it runs as."""
    run_as_group: Count | None = None
    """The group ID that it runs as."""
    run_as_non_root: bool | None = None
    """Refuse to start it as root."""
    capabilities: Capabilities | None = None
    se_linux_options: SeLinuxOptions | None = None
    seccomp_profile: SecurityProfile | None = None
    """The filter on system calls."""
    app_armor_profile: SecurityProfile | None = None
    """The AppArmor confinement."""


class NfdDisruptionBudget(Model):
    """A PodDisruptionBudget. With one replica, the default budget blocks a drain of its node."""

    enable: bool | None = None
    """Create it."""
    min_available: CountOrPercent | None = None
    """The pods that must stay up."""
    max_unavailable: CountOrPercent | None = None
    """The pods that may be down at once, in place of `minAvailable`."""
    unhealthy_pod_eviction_policy: Literal["AlwaysAllow", "IfHealthyBudget"] | None = None
    """When a pod that is not ready may be evicted."""


class NfdRollingUpdate(Model):
    """The pace of a rolling update."""

    max_unavailable: CountOrPercent | None = None
    """The nodes that may be without a ready pod."""
    max_surge: CountOrPercent | None = None
    """The nodes that may have the new pod beside the old."""


class NfdUpdateStrategy(Model):
    """How the workers are replaced."""

    type: Literal["RollingUpdate", "OnDelete"] | None = None
    """In turn, or only as you delete them."""
    rolling_update: NfdRollingUpdate | None = None


class NfdDaemon(Model):
    """What NFD's daemons have in common."""

    enable: bool | None = None
    """Run this daemon."""
    service_account: NfdServiceAccount | None = None
    rbac: NfdRbac | None = None
    resources: Resources | None = None
    node_selector: Labels | None = None
    """Labels of the nodes that it may run on."""
    tolerations: list[Toleration] | None = None
    """The taints that it tolerates, in place of the default ones."""
    affinity: Affinity | None = None
    labels: Annotated[Labels | None, Since("v26.7.0")] = None
    """More labels on its pods."""
    annotations: Annotations | None = None
    """Annotations on its pods."""
    extra_args: Annotated[list[Text] | None, Since("v25.3.0")] = None
    """More command-line arguments."""
    extra_envs: Annotated[list[OperatorEnvVar] | None, Since("v24.9.0")] = None
    """More environment variables."""
    host_network: Annotated[bool | None, Since("v24.9.0")] = None
    """Run in the node's network namespace."""
    host_users: Annotated[bool | None, Since("v26.7.0")] = None
    """Run in the node's user namespace."""
    dns_policy: Annotated[
        Literal["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"] | None, Since("v25.10.0")
    ] = None
    """How its pods resolve names."""
    pod_security_context: PodSecurityContext | None = None
    liveness_probe: Annotated[Probe | None, Since("v24.9.0")] = None
    readiness_probe: Annotated[Probe | None, Since("v24.9.0")] = None
    port: Annotated[_Port | None, Since("v25.10.0")] = None
    """The port of its metrics and health check."""
    metrics_port: Annotated[_Port | None, Until("v25.3", "port")] = None
    """The port of its metrics."""
    revision_history_limit: Count | None = None
    """How many old revisions Kubernetes keeps."""


class _Configured(NfdDaemon):
    config: _Config | None = None
    """Its configuration file, as a map with NFD's own keys. It merges over the default one."""
    security_context: ContainerSecurityContext | None = None
    health_port: Annotated[_Port | None, Since("v24.9.0"), Until("v25.3", "port")] = None
    """The port of its gRPC health check."""


class _Replicated(NfdDaemon):
    replica_count: Count | None = None
    """How many pods run."""
    deployment_annotations: Annotations | None = None
    """Annotations on its Deployment."""
    pod_disruption_budget: Annotated[NfdDisruptionBudget | None, Since("v25.10.0")] = None


class _OnEachNode(_Configured):
    daemonset_annotations: Annotations | None = None
    """Annotations on its DaemonSet."""


class NfdMaster(_Configured, _Replicated):
    """Turns the features that workers report into node labels."""

    instance: PlainText | None = None
    """A name that keeps its node annotations apart from those of another NFD."""
    extra_label_ns: list[Text] | None = None
    """Label namespaces that it may write although `denyLabelNs` covers them."""
    deny_label_ns: list[Text] | None = None
    """Label namespaces that it must not write."""
    enable_taints: bool | None = None
    """Let NodeFeatureRules taint nodes."""
    resync_period: _Period | None = None
    """The time between passes over all nodes."""
    nfd_api_parallelism: Count | None = None
    """How many nodes it updates at once."""
    startup_probe: Annotated[Probe | None, Since("v25.3.0")] = None


class NfdWorker(_OnEachNode):
    """Detects the features of each node. The operator sees no GPU on a node whose taints keep this away."""

    priority_class_name: Reference | None = None
    """The priority class of its pods, in place of NFD's common one."""
    update_strategy: Annotated[NfdUpdateStrategy | None, Since("v25.10.0")] = None
    owner_refs: Annotated[list[Literal["pod", "ds", "node"]] | None, Since("v26.7.0")] = None
    """The owners of a node's NodeFeature, which is deleted with the last of them."""
    mount_usr_src: bool | None = None
    """Mount the node's /usr/src, where some systems keep the kernel's configuration."""


class NfdGc(_Replicated):
    """Deletes what was reported for nodes that have gone."""

    interval: _Period | None = None
    """The time between passes."""
    liveness_probe: Annotated[Probe | None, Since("v25.10.0")] = None
    readiness_probe: Annotated[Probe | None, Since("v25.10.0")] = None


class NfdTopologyUpdater(_OnEachNode):
    """Publishes the free resources of each NUMA zone, for topology-aware schedulers. Off by default."""

    create_crds: Annotated[bool | None, Field(alias="createCRDs")] = None
    """Create the NodeResourceTopology CRD."""
    update_interval: _Period | None = None
    """The time between reports."""
    watch_namespace: Text | None = None
    """The namespace whose pods count, or `*`."""
    pod_set_fingerprint: bool | None = None
    """Report a fingerprint of the node's pods."""
    kubelet_config_path: HostPath | None = None
    """The kubelet's configuration file. With none, it asks the kubelet."""
    kubelet_pod_resources_sock_path: HostPath | None = None
    """The kubelet's pod resources socket."""
    kubelet_state_dir: HostPath | None = None
    """The kubelet's state folder, watched for changes. Empty turns the watch off."""
