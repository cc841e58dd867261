"""A controller that does no work, while its Deployment and its last status look well."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.report import BRIEFLY, Cause
from pulumi_gpu_operator.cluster.snapshot import Snapshot
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, dotted, merge
from pulumi_gpu_operator.gpu.rules.driver import driver_probe_panics
from pulumi_gpu_operator.gpu.rules.sandbox import kata_manager_panics

from .resources import is_answered, written_at


def stalled(config: Config, resource: Tree, snapshot: Snapshot) -> Iterator[Cause]:
    """Neither sign needs the change to show in a pod, as a setting that was removed does not."""
    what = f"{resource['kind']} {resource['metadata']['name']}"
    # The leader renews its lease every two seconds. A new pod is ready long before it takes the lease over.
    idle = snapshot.lease and written_at(snapshot.lease, "spec") <= written_at(resource, "spec")
    if idle and not is_answered(resource, snapshot):
        fix = f"If that lasts, see `kubectl -n {config['namespace']} logs deployment/gpu-operator`."
        yield Cause("operator-down", f"The operator has not renewed its lease since {what} changed.", fix)
    if resource["kind"] == "ClusterPolicy":
        live = replace(config, values=merge(config.values, resource["spec"]))
        for problem in (*driver_probe_panics(live), *kata_manager_panics(live)):
            message = f"The operator panics on `{dotted(problem.at)}` in {what}, so no change takes effect."
            yield Cause("operator-panics", message, "Take that setting out.", patience=BRIEFLY)
