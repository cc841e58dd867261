"""NVIDIA's NodeFeatureRule. Source: templates/nodefeaturerules.yaml of the chart."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu import behaviours

# A loaded kernel module, and the capability that it proves.
_MODULES = {"gdrdrv": "gdrcopy", "nvidia_fs": "gds", "nvidia_peermem": "peermem"}
# A PCI device ID, with the GPU's name and label.
_HOPPERS = {
    "2339": ("H100", "H100"),
    "2331": ("H100 PCIe", "H100.pcie"),
    "2330": ("H100 80GB HBM3", "H100.HBM3"),
    "2324": ("H800", "H800"),
    "2322": ("H800 PCIE", "H800.pcie"),
}
_FAMILY = "nvidia.com/gpu.family"


def feature_rules(release: Release) -> tuple[str, list[Tree]]:
    """The object's name, and its rules."""
    if release.has(behaviours.CONFIDENTIAL_FEATURE_RULES):
        return "nvidia-nfd-nodefeaturerules", _confidential_computing()
    return "nvidia-kernel-modules", [
        {
            "name": f"kernel-module-{module}",
            "labels": {f"nvidia.com/{capability}.capable": "true"},
            **_matching("kernel.loadedmodule", {module: {"op": "Exists"}}),
        }
        for module, capability in _MODULES.items()
    ]


def _confidential_computing() -> list[Tree]:
    def cpu(name: str, flag: str, op: str = "IsTrue", **resources: str) -> Tree:
        counts = {resource: f"@cpu.security.{source}" for resource, source in resources.items()}
        result = {"extendedResources": counts} if counts else {"labels": {flag: "true"}}
        return {"name": name, **result, **_matching("cpu.security", {flag: {"op": op}})}

    gpus = (
        {
            "name": f"NVIDIA {name}",
            "labels": {f"nvidia.com/gpu.{label}": "true", _FAMILY: "hopper"},
            **_matching("pci.device", {"vendor": _equal("10de"), "device": _equal(device)}),
        }
        for device, (name, label) in _HOPPERS.items()
    )
    capable = [
        _matching("rule.matched", {_FAMILY: _equal("hopper"), flag: {"op": "IsTrue"}})
        for flag in ("sev.snp.enabled", "tdx.enabled")
    ]
    return [
        cpu("TDX rule", "tdx.enabled"),
        cpu("TDX total keys rule", "tdx.enabled", **{"tdx.total_keys": "tdx.total_keys"}),
        cpu("SEV-SNP rule", "sev.snp.enabled"),
        cpu("SEV-ES rule", "sev.es.enabled"),
        cpu("SEV system capacities", "sev.enabled", "Exists", sev_asids="sev.asids", sev_es="sev.encrypted_state_ids"),
        *gpus,
        {"name": "NVIDIA CC Enabled", "labels": {"nvidia.com/cc.capable": "true"}, "matchAny": capable},
    ]


def _matching(feature: str, expressions: Tree) -> Tree:
    return {"matchFeatures": [{"feature": feature, "matchExpressions": expressions}]}


def _equal(value: str) -> Tree:
    return {"op": "In", "value": [value]}


def node_feature_rule(config: Config) -> Tree:
    name, rules = feature_rules(config.release)
    return manifest("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", name, {}, spec={"rules": rules})
