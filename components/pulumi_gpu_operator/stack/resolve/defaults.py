"""What unset fields mean."""

from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS, Image
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.fields import fields, fields_set_in, shape_at, walk
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick, put
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_OURS: Tree = {
    "namespace": "gpu-operator",
    "releaseName": "gpu-operator",
    "clusterPolicyName": "cluster-policy",
    "policyKind": "ClusterPolicy",
    "defaults": "chart",
    "manage": {"namespace": "create", "crds": "create"},
}

# Source: the IsEnabled methods in api/nvidia/v1/clusterpolicy_types.go.
_ON_UNLESS_DISABLED = {"driver", "toolkit", "devicePlugin", "gfd", "dcgm", "dcgmExporter", "migManager"}
# The controller's fallbacks that equal the chart's values.
_SAME_AS_CHART = ("hostPaths", "cdi", "psa", "sandboxWorkloads", "draDriver", "operator", "nfd")


def defaults(release: Release, given: Tree) -> Tree:
    theirs = _controller_defaults(release, given) if given.get("defaults") == "controller" else release.defaults
    values = merge(_OURS, theirs, {"version": release.version})
    if get(given, "operator.enabled") is False:
        values = merge(values, {"manage": {"namespace": "skip", "crds": "skip"}, "nfd": {"enabled": False}})
    return values


def is_on_when_absent(release: Release, given: Tree, path: tuple[str, ...]) -> bool:
    """Whether the path is a switch that the controller takes as on where it is absent."""
    if path == ("cdi", "enabled"):
        return bool(get(release.defaults, path))
    return path[1:] == ("enabled",) and path[0] in _ON_UNLESS_DISABLED and given.get("policyKind") != "GPUCluster"


def _controller_defaults(release: Release, given: Tree) -> Tree:
    """What the API server and the controller make of the fields that a bare custom resource leaves out."""
    values = merge(pick(release.defaults, _SAME_AS_CHART), {"daemonsets": {}, "mig": {}})
    # An NVIDIADriver's digest tells an absent root from "/", so writing it would reinstall the driver.
    del values["hostPaths"]["rootFS"]
    for key, operand in OPERANDS.items():
        if key in release.defaults and "enabled" in fields(operand):
            put(values, (key, "enabled"), key in _ON_UNLESS_DISABLED)
    if given.get("policyKind") == "GPUCluster":
        values = merge(values, {"dcgm": {"enabled": False}, "dcgmExporter": {"enabled": "dcgmExporter" in given}})
    for path, field in walk(ClusterPolicySpec):
        # The controller has no images of its own: OLM supplies the release's. A whole reference takes no part of them.
        is_image = field.shape.model and issubclass(field.shape.model, Image)
        whole = get(given, (*path, "image")) is not None and not pick(get(given, path), ("repository", "version"))
        if is_image and not whole and (image := pick(get(release.defaults, path, {}), IMAGE_PARTS)):
            put(values, path, merge(get(values, path, {}), image))
    for path, field, _ in fields_set_in(GpuOperatorArgs, pick(given, fields(ClusterPolicySpec))):
        if field.shape.model and not any(isinstance(step, int) for step in path):
            put(values, path, merge(_crd_defaults(release, field.shape.model), get(values, path, {})))
    return values


def _crd_defaults(release: Release, model: type) -> Tree:
    return {
        key: mark.keywords["default"]
        for key, field in fields(model).items()
        for mark in field.shape.metadata
        if isinstance(mark, Crd) and "default" in mark.keywords and field.until is None
        if release.since(field.since or mark.since) and release.until(mark.until)
    }


def default_path(values: Tree, text: str) -> tuple[str, ...] | None:
    """The path that an `unset` entry names. Keys such as labels hold dots, so the model decides where it splits."""
    parts = tuple(text.split("."))
    for length in range(1, len(parts)):
        parent, key = parts[:length], ".".join(parts[length:])
        shape = shape_at(GpuOperatorArgs, parent)
        if shape and shape.kind == "map" and key in get(values, parent, {}):
            return (*parent, key)
    return parts if len(parts) > 1 and shape_at(GpuOperatorArgs, text) else None
