"""Whether the operator runs, and has acted on the latest change."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.live_objects import LiveObject
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, TEN_SECONDS, Cause
from pulumi_gpu_operator.cluster.snapshot import Snapshot, is_nfd, is_operator
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import dotted, get, merge
from pulumi_gpu_operator.gpu.rules.driver import driver_probe_panics
from pulumi_gpu_operator.gpu.rules.sandbox import kata_manager_panics

from .pods import pod_causes


def has_acted_on(resource: LiveObject, snapshot: Snapshot) -> bool:
    """Whether the operator has written a DaemonSet and then the status since the resource's spec changed.

    It reports no observedGeneration. A newer status alone proves nothing, since a pass that began on the old spec
    may end after the change.
    """
    if resource.generation == 1:
        return True
    changed, reported = resource.written_at("spec"), resource.written_at("status")
    rewrites = (item.written_at("spec") for item in snapshot.daemon_sets if item.owner_key == resource.key)
    return changed < reported and any(changed <= time <= reported for time in rewrites)


def stall_causes(config: Config, resource: LiveObject, snapshot: Snapshot) -> Iterator[Cause]:
    """Finds an operator that does no work although it looks healthy, even when the change would show in no pod."""
    # The leader renews its lease every two seconds. A new pod is ready long before it takes the lease over.
    lease = snapshot.leader_lease
    if lease and lease.written_at("spec") <= resource.written_at("spec") and not has_acted_on(resource, snapshot):
        fix = f"If that lasts, see `kubectl -n {config['namespace']} logs deployment/gpu-operator`."
        yield Cause("operator-down", f"The operator has not renewed its lease since {resource} changed.", fix)
    if resource.kind == "ClusterPolicy":
        live = replace(config, values=merge(config.values, resource.spec))
        for problem in (*driver_probe_panics(live), *kata_manager_panics(live)):
            message = f"The operator panics on `{dotted(problem.at)}` in {resource}, so no change takes effect."
            yield Cause("operator-panics", message, "Take that setting out.", give_up_after=TEN_SECONDS)


def deployment_causes(config: Config, snapshot: Snapshot, *, confirmed: bool) -> Iterator[Cause]:
    """Covers the operator, NFD with its workers, and the Deployments that the operator makes."""
    operator = next((item for item in snapshot.deployments if is_operator(item.manifest)), None)
    if operator is None and config["operator.enabled"]:
        message = f"There is no Deployment gpu-operator in {config['namespace']}, so no change takes effect."
        yield Cause("operator-down", message, "Check `namespace`.", blocks=not confirmed, give_up_after=TEN_SECONDS)
    elif operator and operator.spec["replicas"] == 0:
        message = "The operator is scaled to zero, so no change takes effect."
        yield Cause("operator-down", message, "Scale its Deployment to 1.", give_up_after=ONE_MINUTE)
    for item in snapshot.deployments:
        # With no status at all, nothing runs Deployments here, and the operator's reports have to do.
        if not item.is_rolled_out and item.count("observedGeneration"):
            yield from pod_causes(item, item.pods or [])
            detail = get(item.conditions, "ReplicaFailure.message", "")
            rule = "operator-down" if item is operator else "rollout-incomplete"
            yield Cause(rule, f"{item} is not running its latest version.", detail=detail)
    in_service = {name for group in snapshot.nodes if group.in_service for name in group.names}
    for item in snapshot.daemon_sets:
        if is_nfd(item.manifest):
            yield from pod_causes(item, [pod for pod in item.pods or [] if pod.node in in_service])
