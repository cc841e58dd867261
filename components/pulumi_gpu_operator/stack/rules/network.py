"""The Network Operator against NFD, the GPU Operator and the cluster."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.rules.neighbours import POD_SECURITY
from pulumi_gpu_operator.network.rules.subjects import docs, nic_pools, policies_with, setting, upstream

_SUPPORT = docs("platform-support")
_WORKER = "nfd.worker.config"
_NIC_CLASSES = ("0200", "0207")
_RULE = "networkOperator.nodeFeatureRules"


@rule("error", fix="Install NFD, or set `nfd.enabled` to true.", source=_SUPPORT)
def network_needs_nfd(config: Config) -> Problems:
    """Node Feature Discovery runs where the Network Operator is installed without the GPU Operator."""
    is_alone = config["policyKind"] == "none" and config["networkOperator.operator.enabled"]
    if is_alone and not installs(config, "nfd") and not config.fact("cluster.installed.nfd"):
        yield Problem("nfd.enabled", "With no NFD the NodeFeatureRule cannot be created, and no NIC is found.")


@rule("warning", fix="Switch the rule on, or waive this if you have your own.", source=upstream("deployment"))
def nic_label_missing(config: Config) -> Problems:
    """Something labels the nodes that have an NVIDIA NIC, in the one form that the Network Operator reads."""
    if config[_RULE] and config.origin != "manifest":
        return
    if installs(config, "nfd") and config[_RULE] is False and not _nfd_labels_nics(config):
        yield Problem(_RULE, f"No node gets {NIC_PRESENT}, so the driver and the device plugins run nowhere.")
    for pool in nic_pools(config):
        labels = labels_of(pool)
        if NIC_PRESENT not in labels and any(key.endswith("_15b3.present") for key in labels):
            message = f"The pool `{pool['name']}` has a NIC label with the class in it, which the operator ignores."
            yield Problem("pools", message, f"Have NFD set {NIC_PRESENT} too, as the chart's rule does.")


def _nfd_labels_nics(config: Config) -> bool:
    parts, classes = (config[f"{_WORKER}.sources.pci.{key}"] for key in ("deviceLabelFields", "deviceClassWhitelist"))
    prefixes = tuple(map(str, classes)) if isinstance(classes, list) else ()
    return parts == ["vendor"] and any(each.startswith(prefixes) for each in _NIC_CLASSES)


@rule("error", fix="List kernel, or all.", source=upstream("pkg/nodeinfo"))
def nfd_hides_kernel(config: Config) -> Problems:
    """NFD labels each node with its kernel, by which the NIC driver's DaemonSets select it."""
    if not installs(config, "nfd") or not any(policies_with(config, "ofedDriver")):
        return
    for path in (f"{_WORKER}.core.labelSources", f"{_WORKER}.core.featureSources"):
        sources = config[path]
        if isinstance(sources, list) and ("-kernel" in sources or not ("kernel" in sources or "all" in sources)):
            yield Problem(path, "Without the source kernel, no node gets a NIC driver.")


@rule("warning", fix="Move the GPU Operator to v25.3 or later.", source=_SUPPORT)
def network_needs_newer_gpu_operator(config: Config) -> Problems:
    """The GPU Operator is one that NVIDIA supports beside the Network Operator."""
    is_paired = config["policyKind"] != "none" and config["networkOperator.operator.enabled"]
    if is_paired and not config.release.has(behaviours.SUPPORTS_NETWORK_OPERATOR):
        yield Problem("version", f"NVIDIA does not support {config.release.version} beside the Network Operator.")


@rule("error", fix=f"Label it {POD_SECURITY}=privileged.", source=docs("deployment-guide-kubernetes"))
def network_namespace_not_privileged(config: Config) -> Problems:
    """Pod Security admits privileged pods to the Network Operator's namespace, where that is one of its own."""
    name = config["networkOperator.namespace"]
    # `namespace-not-privileged` judges the GPU Operator's.
    if name is None or name == config["namespace"]:
        return
    for item in (*(config.neighbours or ()), *(config["extraObjects"] or [])):
        if setting(item, "kind") == "Namespace" and setting(item, "metadata.name") == name:
            level = setting(item, ("metadata", "labels", POD_SECURITY), "privileged")
            if level != "privileged":
                yield Problem("networkOperator.namespace", f"The level {level} refuses the pods of every operand.")
