"""Applies the patches in `overrides` that name the operator's custom resources."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.lenient import validate_leniently
from pulumi_gpu_operator.core.overrides import patched, patches_for
from pulumi_gpu_operator.core.tree import Tree, get, scalars_in
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec

_SPECS: dict[str, type[Model]] = {
    "ClusterPolicy": ClusterPolicySpec,
    "GPUCluster": GpuClusterSpec,
    "NVIDIADriver": NvidiaDriverArgs,
}


def apply_overrides(config: Config) -> None:
    """Patches to the custom resources count as settings, so that the rules and the guard see them."""
    values = config.values
    if mistakes := [mistake for key, patch in values.get("overrides", {}).items() for mistake in _mistakes(key, patch)]:
        raise refusal(*mistakes)
    name = values["clusterPolicyName"] if values["policyKind"] == "ClusterPolicy" else "gpu-cluster"
    for patch in patches_for(values, values["policyKind"], name):
        values.update(patched(values, patch.get("spec", {})))
    for driver in values["nvidiaDrivers"]:
        for patch in patches_for(values, "NVIDIADriver", driver["name"]):
            driver.update(patched(driver, patch.get("spec", {})))


def _mistakes(key: str, patch: Tree) -> Iterator[Finding]:
    """A patch may have fields that the model lacks, but a field that the model has must have the right type."""
    model, spec, at = _SPECS.get(key.partition("/")[0]), patch.get("spec", {}), ("overrides", key, "spec")
    if model is None or spec == {}:
        return
    if not isinstance(spec, dict):
        yield Finding("invalid-value", "error", at, "Must be a map of settings.")
        return
    checked = validate_leniently(model, {"name": "any", **spec})
    for finding in checked.findings:
        if finding.rule == "invalid-value" and get(spec, finding.at) is not None:
            yield replace(finding, at=(*at, *finding.at), input_path=None)
    for path, value in scalars_in(checked.tree):
        written = get(spec, path)
        if written is not None and isinstance(written, str) != isinstance(value, str):
            fix = "Put it in quotes." if isinstance(value, str) else "Write it without quotes."
            yield Finding("invalid-value", "error", (*at, *path), "The API server refuses this type here.", fix)
