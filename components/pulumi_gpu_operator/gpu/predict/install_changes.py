"""Changes to the install as a whole: its release, its place, its root resource, and what does not reach its pods."""

from collections.abc import Iterator, Sequence

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, filled, steps
from pulumi_gpu_operator.fleet.hazards import Concern, hazard, warning
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.releases import shipped_versions

from .changes import Change
from .existing_nodes import Comparison
from .written import written_at

_ALL_GO = "which removes every operand and makes it again"


def install_concerns(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Concern]:
    yield from _release(comparison.old, comparison.new)
    yield from _root(comparison.old, comparison.new)
    yield from _unmodelled(comparison.old, comparison.new)
    refused = {
        (workload.name, workload.refusal): workload for workload in comparison.workloads_after if workload.refusal
    }
    for (name, reason), workload in refused.items():
        message = f"The operator will not create or update {name}: {reason}."
        yield warning("operand-refused", written_at(comparison.new, workload.spec or (workload.operand,)), message)
    yield from _unread_files(
        comparison, {"driver" if each.workload.spec else each.workload.operand for each in changes}
    )


def _release(old: Config, new: Config) -> Iterator[Concern]:
    before, after = old.release, new.release
    if numbers(after.version) < numbers(before.version):
        message = f"This goes back from {before.version} to {after.version}, and NVIDIA supports only upgrades."
        yield warning("release-downgrade", "version", message)
    elif skipped := [version for version in shipped_versions() if before.series < numbers(version)[:2] < after.series]:
        message = f"{before.version} to {after.version} skips a release series, which NVIDIA does not support."
        yield warning("release-series-skipped", "version", message, f"Go through {', then '.join(skipped)}.")


def _root(old: Config, new: Config) -> Iterator[Concern]:
    kinds = [config["policyKind"] for config in (old, new)]
    if kinds[0] == "none":
        return
    if kinds[1] == "none":
        yield hazard("policy-removed", "policyKind", f"Without the {kinds[0]}, all its operands go.", kinds)
    elif kinds[0] != kinds[1]:
        message = f"A {kinds[1]} replaces the {kinds[0]}. Pods ask one for nvidia.com/gpu and the other for claims."
        yield warning("policy-kind-changes", "policyKind", message, "Change the workloads to match.")
    elif kinds[0] == "ClusterPolicy" and old["clusterPolicyName"] != new["clusterPolicyName"]:
        names = [config["clusterPolicyName"] for config in (old, new)]
        message = (
            "A renamed ClusterPolicy is deleted with all its operands. The operator ignores the next until it restarts."
        )
        yield hazard("policy-renamed", "clusterPolicyName", message, names, f"Keep the name `{names[0]}`.")
    namespaces = [config.values["namespace"] for config in (old, new)]
    if (moved := differs(*namespaces)) is not False:
        message = f"The operator {'moves' if moved else 'may move'} to another namespace, {_ALL_GO}."
        yield hazard("namespace-changes", "namespace", message, namespaces)
    by_addons = ["okeAddons" in config.values for config in (old, new)]
    if by_addons[0] != by_addons[1]:
        message = f"The install moves {'to' if by_addons[1] else 'off'} OKE's add-ons, {_ALL_GO}."
        yield hazard("delivery-changes", "okeAddons", message, by_addons)


def _unmodelled(old: Config, new: Config) -> Iterator[Concern]:
    """Objects that decide what runs on a node, but are written where the prediction does not follow them."""
    for key, read in (("extraObjects", _extra_resources), ("overrides", _node_label_patches)):
        evidence = [read(config) for config in (old, new)]
        if differs(*evidence) is not False:
            message = "This changes a Node's labels or one of the operator's resources. It may evict GPU workloads."
            yield hazard("impact-unknown", key, message, evidence, "Use `pools` or `nvidiaDrivers`.", evicts=None)


def _extra_resources(config: Config) -> list[Tree]:
    extras = config["extraObjects"] or []
    return [
        item for item in extras if value_at(item, "kind") in ("Node", "NVIDIADriver", "ClusterPolicy", "GPUCluster")
    ]


def _node_label_patches(config: Config) -> Tree:
    patches = {key: patch for key, patch in (config["overrides"] or {}).items() if key.partition("/")[0] == "Node"}
    return filled({key: value_at(patch, "metadata.labels") for key, patch in patches.items()})


def _unread_files(comparison: Comparison, touched: set[str]) -> Iterator[Concern]:
    """Edits under a name that stays, which restart nothing."""
    for key, operand in OPERANDS.items():
        if key in touched or not comparison.new.deploys(key):
            continue
        for path in dict.fromkeys((key, *steps(content.data)) for content in operand.contents):
            before, after = (value_at(config.values, path) for config in (comparison.old, comparison.new))
            if before is not None and after is not None and differs(before, after):
                message = "Running pods take up this edit only when they next restart."
                yield warning("edit-not-applied", written_at(comparison.new, path), message)
