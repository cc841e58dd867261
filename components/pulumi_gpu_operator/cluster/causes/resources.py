"""What the custom resources and the operator's own pods show."""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.report import A_WHILE, BRIEFLY, LONG, Cause, hidden
from pulumi_gpu_operator.cluster.snapshot import Snapshot, is_nfd, is_operator
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, leaves
from pulumi_gpu_operator.gpu import behaviours

from .pods import troubles

_IDLE = ("NoGPUNodes", "NFDLabelsMissing")


def written_at(manifest: Tree, part: str) -> str:
    """When `spec` or `status` last changed, to the second, by the API server's clock."""
    entries = get(manifest, "metadata.managedFields", [])
    return max((entry.get("time", "") for entry in entries if f"f:{part}" in entry.get("fieldsV1", {})), default="")


def is_answered(resource: Tree, snapshot: Snapshot) -> bool:
    """Whether the operator has been through the latest spec. It has no observedGeneration to say so.

    A newer status alone proves nothing, since a pass that began on the old spec may end after the change.
    """
    asked, reported = written_at(resource, "spec"), written_at(resource, "status")
    identity = resource["kind"], resource["metadata"]["name"]
    rewrites = (written_at(item.manifest, "spec") for item in snapshot.daemon_sets if item.owner == identity)
    in_order = asked < reported and any(asked <= time <= reported for time in rewrites)
    return resource["metadata"]["generation"] == 1 or in_order


def absent(asked: Tree, snapshot: Snapshot) -> Cause:
    kind, name = asked["kind"], asked["metadata"]["name"]
    others = [item["metadata"]["name"] for item in snapshot.resources if item["kind"] == kind != "NVIDIADriver"]
    fix = f"The cluster's is named {others[0]}: set `clusterPolicyName`." if others else "Run `pulumi up --refresh`."
    return Cause("resource-missing", f"There is no {kind} named {name}.", fix, patience=BRIEFLY)


def reported(config: Config, resource: Tree, snapshot: Snapshot, *, excused: bool) -> Iterator[Cause]:
    """`excused` says that some pods are not expected to be ready, which the operator does not allow for."""
    kind, what = resource["kind"], f"{resource['kind']} {resource['metadata']['name']}"
    conditions = {condition["type"]: condition for condition in get(resource, "status.conditions", [])}
    error = conditions["Error"] if get(conditions, "Error.status") == "True" else {}
    log = f"See `kubectl -n {config['namespace']} logs deployment/gpu-operator`."
    rivals = [item for item in snapshot.resources if item is not resource and item["kind"] == kind != "NVIDIADriver"]
    if not resource.get("status") and rivals:
        message = f"The operator ignores {what}, since {rivals[0]['metadata']['name']} exists."
        yield Cause("second-policy", message, "Keep one, and restart the operator.", patience=A_WHILE)
    elif not resource.get("status"):
        yield Cause("operator-silent", f"The operator has not reported on {what}.", log)
    elif error and error["reason"] not in ("OperandNotReady", "DriverNotReady"):
        message, detail = f"The operator reports {error['reason']} on {what}.", _unquoted(error["message"], resource)
        yield Cause("reconcile-failed", message, log, detail=detail, patience=LONG)
    elif get(resource, "status.state") != "ready" or get(conditions, "Ready.status") != "True":
        if _lacks_service_monitors(config, snapshot, kind):
            message = "The cluster has no ServiceMonitor CRD, so the operator cannot finish."
            fix = "Install the Prometheus Operator first, or switch the ServiceMonitor off."
            yield Cause("service-monitor-crd-missing", message, fix, patience=LONG)
        elif not excused:
            detail = _unquoted(error.get("message", ""), resource)
            yield Cause("operator-not-ready", f"The operator does not call {what} ready.", detail=detail)
    elif kind != "NVIDIADriver" and conditions["Ready"]["reason"] in _IDLE and any(g.has_gpu for g in snapshot.nodes):
        yield Cause("operator-not-ready", f"The status of {what} is from before there were GPU nodes.")


def _lacks_service_monitors(config: Config, snapshot: Snapshot, kind: str) -> bool:
    asked = kind == "ClusterPolicy" and config.deploys("dcgmExporter") and config["dcgmExporter.serviceMonitor.enabled"]
    return (
        bool(asked)
        and config.release.has(behaviours.MISSING_MONITOR_CRD_BLOCKS)
        and not snapshot.serves_service_monitors
    )


def _unquoted(message: str, resource: Tree) -> str:
    """The operator passes on the API server's errors, and those quote values."""
    secrets = (value for path, value in leaves(resource["spec"]) if "env" in path and path[-1] == "value")
    return message and f"{hidden(message, secrets)[:600].rstrip('.')}."


def own_pods(config: Config, snapshot: Snapshot, *, confirmed: bool) -> Iterator[Cause]:
    """The operator, NFD, and the Deployments that the operator makes."""
    operator = next((item for item in snapshot.deployments if is_operator(item.manifest)), None)
    stopped = "so no change takes effect"
    if operator is None and config["operator.enabled"]:
        message = f"There is no Deployment gpu-operator in {config['namespace']}, {stopped}."
        yield Cause("operator-down", message, "Check `namespace`.", blocks=not confirmed, patience=BRIEFLY)
    elif operator and operator.manifest["spec"]["replicas"] == 0:
        message = f"The operator is scaled to zero, {stopped}."
        yield Cause("operator-down", message, "Scale its Deployment to 1.", patience=A_WHILE)
    for item in snapshot.deployments:
        # With no status at all, nothing runs Deployments here, and the operator's reports have to do.
        if not item.rolled_out and item.count("observedGeneration"):
            yield from troubles(item, item.pods or [])
            refusals = (c for c in get(item.manifest, "status.conditions", []) if c["type"] == "ReplicaFailure")
            detail = next((condition.get("message", "") for condition in refusals), "")
            rule = "operator-down" if item is operator else "rollout-incomplete"
            yield Cause(rule, f"Deployment {item.name} is not running its latest version.", detail=detail)
    up = {name for group in snapshot.nodes if group.up for name in group.names}
    for item in snapshot.daemon_sets:
        if is_nfd(item.manifest):
            yield from troubles(item, (pod for pod in item.pods or [] if pod.node in up))
