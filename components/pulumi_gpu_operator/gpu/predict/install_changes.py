"""Changes to the install as a whole: its release, its namespace, its policy, and edits that restart nothing."""

from collections.abc import Iterator, Sequence

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, split_path, without_empty
from pulumi_gpu_operator.fleet.hazards import Risk, hazard, warning
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.releases import stops_between

from .changes import Change
from .existing_nodes import Comparison

_DECIDING_KINDS = ("Node", "NVIDIADriver", "ClusterPolicy", "GPUCluster")
_ALL_GO = "which removes every operand and makes it again"


def install_risks(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    old, new = comparison.old, comparison.new
    yield from _release(old, new)
    if old["policyKind"] != "none":
        yield from _policy(old, new)
        yield from _reinstall(old, new)
    yield from _unmodelled(old, new)
    yield from _refused_operands(comparison)
    yield from _edits_without_restart(comparison, changes)


def _release(old: Config, new: Config) -> Iterator[Risk]:
    before, after = old.release, new.release
    if numbers(after.version) < numbers(before.version):
        message = f"This goes back from {before.version} to {after.version}, and NVIDIA supports only upgrades."
        yield warning("release-downgrade", "version", message)
    elif skipped := stops_between(before.version, after.version):
        message = f"{before.version} to {after.version} skips a release series, which NVIDIA does not support."
        yield warning("release-series-skipped", "version", message, f"Go through {', then '.join(skipped)}.")


def _policy(old: Config, new: Config) -> Iterator[Risk]:
    before, after = old["policyKind"], new["policyKind"]
    if after == "none":
        yield hazard("policy-removed", "policyKind", f"Without the {before}, all its operands go.", [before, after])
    elif before != after:
        message = f"A {after} replaces the {before}. Pods ask one for nvidia.com/gpu and the other for claims."
        yield warning("policy-kind-changes", "policyKind", message, "Change the workloads to match.")
    elif before == "ClusterPolicy" and old["clusterPolicyName"] != new["clusterPolicyName"]:
        names = [old["clusterPolicyName"], new["clusterPolicyName"]]
        message = (
            "A renamed ClusterPolicy is deleted with all its operands. The operator ignores the next until it restarts."
        )
        yield hazard("policy-renamed", "clusterPolicyName", message, names, f"Keep the name `{names[0]}`.")


def _reinstall(old: Config, new: Config) -> Iterator[Risk]:
    namespaces = [old.values["namespace"], new.values["namespace"]]
    if (moved := differs(*namespaces)) is not False:
        message = f"The operator {'moves' if moved else 'may move'} to another namespace, {_ALL_GO}."
        yield hazard("namespace-changes", "namespace", message, namespaces)
    names = [old.values.get("releaseName"), new.values.get("releaseName")]
    if old.origin == new.origin == "helm" and moved is False and differs(*names):
        message = f"Helm cannot rename a release. Flux and Terraform uninstall the old one, {_ALL_GO}."
        yield hazard("install-removed", "releaseName", message, names, "Keep the release's name.", evicts=None)
    was_addon, is_addon = "okeAddons" in old.values, "okeAddons" in new.values
    if was_addon != is_addon:
        message = f"The install moves {'to' if is_addon else 'off'} OKE's add-ons, {_ALL_GO}."
        yield hazard("delivery-changes", "okeAddons", message, [was_addon, is_addon])


def _refused_operands(comparison: Comparison) -> Iterator[Risk]:
    refused = {(each.name, each.refusal): each for each in comparison.workloads_after if each.refusal}
    for workload in refused.values():
        message = f"The operator will not create or update {workload.name}: {workload.refusal}."
        yield warning("operand-refused", comparison.written_after.of(workload.spec or (workload.operand,)), message)


def _unmodelled(old: Config, new: Config) -> Iterator[Risk]:
    """Objects that decide what runs on a node, but are written where the prediction does not follow them."""
    for key, read in (("extraObjects", _extra_resources), ("overrides", _node_label_patches)):
        evidence = [read(config) for config in (old, new)]
        if differs(*evidence) is not False:
            message = "This changes a Node's labels or one of the operator's resources. It may evict GPU workloads."
            yield hazard("impact-unknown", key, message, evidence, "Use `pools` or `nvidiaDrivers`.", evicts=None)


def _extra_resources(config: Config) -> list[Tree]:
    return [item for item in config["extraObjects"] or [] if value_at(item, "kind") in _DECIDING_KINDS]


def _node_label_patches(config: Config) -> Tree:
    patches = {key: patch for key, patch in (config["overrides"] or {}).items() if key.partition("/")[0] == "Node"}
    return without_empty({key: value_at(patch, "metadata.labels") for key, patch in patches.items()})


def _edits_without_restart(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Risk]:
    """A file is edited, and its ConfigMap keeps its name, so no pod restarts to read it."""
    old, new = comparison.old, comparison.new
    touched = {"driver" if change.workload.spec else change.workload.operand for change in changes}
    for key, operand in OPERANDS.items():
        if key in touched or not new.deploys(key):
            continue
        for path in dict.fromkeys((key, *split_path(content.data)) for content in operand.contents):
            before, after = value_at(old.values, path), value_at(new.values, path)
            if before is not None and after is not None and differs(before, after):
                message = "Running pods take up this edit only when they next restart."
                yield warning("edit-not-applied", comparison.written_after.of(path), message)
