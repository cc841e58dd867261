"""Settings that the chosen release lacks, or no longer reads."""

from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, get, scalars_in
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.support import DEPRECATED_SINCE, SUPPORTED_SINCE
from pulumi_gpu_operator.gpu.predict.drivers import drivers
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, shipped_release, stops_between
from pulumi_gpu_operator.gpu.rules.sources import docs, upstream
from pulumi_gpu_operator.gpu.rules.subjects import has_policy, is_addon
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .added_releases import is_in_policy_crd

_TYPES = upstream("api/nvidia/v1/clusterpolicy_types.go")


@rule("error", fix="Move to a release that has the field, or remove the field.", source=_TYPES)
def field_newer_than_release(config: Config) -> Problems:
    """Every field that is set, and the kind of policy, exists in the release."""
    if config["policyKind"] == "GPUCluster" and not config.release.has(behaviours.GPU_CLUSTER):
        message = f"{config.release.version} has no GPUCluster; v26.7.0 is the first that does."
        yield Problem("policyKind", message, "Use v26.7.0 or later, or a ClusterPolicy.")
    above: Path | None = None
    for path, field, value in fields_set_in(GpuOperatorArgs, config.given):
        if path[0] == "networkOperator":
            # Its fields are dated by the Network Operator's own releases.
            continue
        if config.release.since(field.since or "0") or (above and path[: len(above)] == above):
            continue
        if config.release.crd_changes and is_in_policy_crd(config.release, path):
            # An added patch has taken it over from a later series.
            continue
        above = path
        message = f"{config.release.version} does not have this field; {field.since} is the first that does"
        if config.origin == "helm" and _is_a_later_default(path, value):
            yield Problem(path, f"{message}. The chart ignores it, which does no harm.", "Remove it.", "warning")
        else:
            yield Problem(path, f"{message}. It is dropped or refused.", f"Use {field.since} or later, or remove it.")


def _is_a_later_default(path: Path, value: Any) -> bool:
    newest = shipped_release().defaults
    return all(not leaf or leaf == get(newest, at) for at, leaf in scalars_in(value, path))


@rule("warning", fix="Remove it.", source=_TYPES)
def deprecated_field(config: Config) -> Problems:
    """No field is set that the release no longer reads, or that is deprecated."""
    if config.release.has(behaviours.KATA_MANAGER_DEPRECATED) and has_policy(config) and config["kataManager.enabled"]:
        message = "The Kata manager is deprecated, and v26.7 deletes the runtime classes that it made."
        yield Problem("kataManager.enabled", message, "Install Kata with kata-deploy, and switch this off.")
    for path, field, value in fields_set_in(GpuOperatorArgs, config.given):
        if not (until := field.until) or (until.release and config.release.until(until.release)):
            continue
        is_on = value.get("enabled", any(value.values())) if isinstance(value, dict) else value
        is_required = (
            config.origin == "manifest"
            and field.alias == "defaultRuntime"
            and config.release.has(behaviours.DEFAULT_RUNTIME_REQUIRED)
        )
        if is_on and not is_required and value != get(config.release.defaults, path):
            when = f"after v{until.release}" if until.release else "in any release that this library ships"
            fix = f"Remove it, and use `{until.instead}`." if until.instead else ""
            yield Problem(path, f"The operator does not read this {when}.", fix)


@rule(
    "warning", fix="Put the files in a Secret, and name it in `secretName`.", source=docs("install-gpu-operator-vgpu")
)
def licence_in_config_map(config: Config) -> Problems:
    """From v25.10 the vGPU licence is in a Secret."""
    if not config.release.has(behaviours.LICENCE_IN_SECRET):
        return
    for driver in drivers(config):
        if driver["licensingConfig.configMapName"]:
            at = driver.at("licensingConfig.configMapName")
            if driver["licensingConfig.secretName"]:
                yield Problem(at, "The Secret is used, and this ConfigMap is ignored.", "Remove it.")
            else:
                yield Problem(
                    at, "A licence in a ConfigMap is deprecated, since anyone who can read ConfigMaps sees the token."
                )


@rule("info", fix=f"Move to {DEFAULT_RELEASE}, one series at a time.", source=docs("life-cycle-policy"))
def release_age(config: Config) -> Problems:
    """NVIDIA still supports the release."""
    if not config.release.since(SUPPORTED_SINCE) and not is_addon(config):
        state = "deprecated" if config.release.since(DEPRECATED_SINCE) else "out of support"
        stops = stops_between(config.release.version, DEFAULT_RELEASE)
        way = f", through {', then '.join(stops)}" if stops else ""
        yield Problem("version", f"{config.release.version} is {state}.", f"Move to {DEFAULT_RELEASE}{way}.")
