"""What the operator reports in the status of its custom resources."""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.live_objects import LiveObject
from pulumi_gpu_operator.cluster.report import FIVE_MINUTES, ONE_MINUTE, TEN_SECONDS, Cause, redact
from pulumi_gpu_operator.cluster.snapshot import Snapshot
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, scalars_in
from pulumi_gpu_operator.gpu import behaviours

_NO_GPU_REASONS = ("NoGPUNodes", "NFDLabelsMissing")


def missing_resource(wanted: Tree, snapshot: Snapshot) -> Cause:
    kind, name = wanted["kind"], wanted["metadata"]["name"]
    others = _other_policies(snapshot, kind, name)
    fix = f"The cluster's is named {others[0]}: set `clusterPolicyName`." if others else "Run `pulumi up --refresh`."
    return Cause("resource-missing", f"There is no {kind} named {name}.", fix, give_up_after=TEN_SECONDS)


def status_causes(
    config: Config, resource: LiveObject, snapshot: Snapshot, *, expects_unready_pods: bool
) -> Iterator[Cause]:
    """The operator is never ready while a node is down or keeps an old pod, so `expects_unready_pods` excuses that."""
    conditions = resource.conditions
    error = conditions["Error"] if get(conditions, "Error.status") == "True" else {}
    detail = _without_env_values(error.get("message", ""), resource)
    see_log = f"See `kubectl -n {config['namespace']} logs deployment/gpu-operator`."
    others = _other_policies(snapshot, resource.kind, resource.name)
    if not resource.status and others:
        message = f"The operator ignores {resource}, since {others[0]} exists."
        yield Cause("second-policy", message, "Keep one, and restart the operator.", give_up_after=ONE_MINUTE)
    elif not resource.status:
        yield Cause("operator-silent", f"The operator has not reported on {resource}.", see_log)
    elif error and error["reason"] not in ("OperandNotReady", "DriverNotReady"):
        message = f"The operator reports {error['reason']} on {resource}."
        yield Cause("reconcile-failed", message, see_log, detail=detail, give_up_after=FIVE_MINUTES)
    elif resource.status.get("state") != "ready" or get(conditions, "Ready.status") != "True":
        if _lacks_service_monitors(config, snapshot, resource.kind):
            message = "The cluster has no ServiceMonitor CRD, so the operator cannot finish."
            fix = "Install the Prometheus Operator first, or switch the ServiceMonitor off."
            yield Cause("service-monitor-crd-missing", message, fix, give_up_after=FIVE_MINUTES)
        elif not expects_unready_pods:
            yield Cause("operator-not-ready", f"The operator does not call {resource} ready.", detail=detail)
    elif resource.kind != "NVIDIADriver" and conditions["Ready"]["reason"] in _NO_GPU_REASONS and snapshot.gpu_nodes:
        yield Cause("operator-not-ready", f"The status of {resource} is from before there were GPU nodes.")


def _other_policies(snapshot: Snapshot, kind: str, name: str) -> list[str]:
    """The operator serves one ClusterPolicy or GPUCluster, and any number of NVIDIADrivers."""
    if kind == "NVIDIADriver":
        return []
    return [item.name for item in snapshot.resources if item.kind == kind and item.name != name]


def _lacks_service_monitors(config: Config, snapshot: Snapshot, kind: str) -> bool:
    asked = kind == "ClusterPolicy" and config.deploys("dcgmExporter") and config["dcgmExporter.serviceMonitor.enabled"]
    return (
        bool(asked)
        and config.release.has(behaviours.MISSING_MONITOR_CRD_BLOCKS)
        and not snapshot.serves_service_monitors
    )


def _without_env_values(message: str, resource: LiveObject) -> str:
    """The operator passes on the API server's errors, and those quote values that may be secret."""
    if not message:
        return ""
    values = (value for path, value in scalars_in(resource.spec) if "env" in path and path[-1] == "value")
    return f"{redact(message, values)[:600].rstrip('.')}."
