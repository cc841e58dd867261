"""Limits of a release that the user added, or whose chart they pulled."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.model.field_metadata import Since
from pulumi_gpu_operator.core.model.fields import fields, shape_at
from pulumi_gpu_operator.core.release import Release, numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get, remove
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_RELEASES = "https://github.com/NVIDIA/gpu-operator/releases"
_ROOTS: dict[str, Any] = {"ClusterPolicy": ClusterPolicySpec, "GPUCluster": GpuClusterSpec}


@rule("error", fix="Remove the setting, or use a release that has it.", source=_RELEASES)
def field_not_in_chart(config: Config) -> Problems:
    """Every setting is in the CRDs of an added release or a pulled chart, which may have dropped it."""
    if not config.release.crd_changes:
        return
    for kind, at, spec in _specs(config):
        for path in _missing(spec, spec_schema(config.release, kind), at):
            shape = shape_at(GpuOperatorArgs, path)
            since = shape and shape.find_metadata(Since)
            # A field of a later release has its own finding.
            if not since or config.release.since(since.release):
                yield Problem(path, f"The {kind} CRD of {config.release.version} has no such field.")


@rule("warning", fix="Upgrade this library once it ships that series.", source=_RELEASES)
def chart_of_unknown_series(config: Config) -> Problems:
    """An added release or a pulled chart is of a series that this library ships, so that its behaviour is known."""
    is_new = config.release.series not in {numbers(version)[:2] for version in shipped_versions()}
    if is_new and not config.release.borrowed_from:
        message = (
            f"A chart does not tell how the operator of {config.release.version} behaves."
            " Rules and predictions assume that it acts like the previous series."
        )
        yield Problem(_named_at(config), message)


@rule("warning", fix="Add what is missing with `overrides` or `extraObjects`, and waive this rule.", source=_RELEASES)
def not_carried_over(config: Config) -> Problems:
    """This library renders all that the chart of an added release does by default."""
    # Helm renders its own chart.
    if config.derived and config["okeAddons"] is None:
        yield from (Problem(_named_at(config), gap) for gap in config.release.not_carried_over)


def _named_at(config: Config) -> str:
    return "chart" if config.gave("chart") else "version"


def _specs(config: Config) -> Iterator[tuple[str, Path, Tree]]:
    """What goes into the custom resources, with the kind and the place in the model."""
    kind = config["policyKind"]
    if root := _ROOTS.get(kind):
        sections = (key for key in fields(root) if key in config.values)
        spec = {key: SECTIONS[key].section_of(known(config.values[key])) for key in sections}
        if root is GpuClusterSpec:
            remove(spec, "hostPaths.rootFS")
        yield kind, (), spec
    for index, driver in enumerate(config["nvidiaDrivers"]):
        yield "NVIDIADriver", ("nvidiaDrivers", index), NvidiaDriverArgs.section_of(known(driver))


def spec_schema(release: Release, kind: str) -> Tree:
    # Slow to import, and only an added release needs it.
    from pulumi_gpu_operator.gpu.render.crds import crds_of

    crd = next((crd for crd in crds_of(release) if get(crd, "spec.names.kind") == kind), {})
    schema: Tree = get(crd, ("spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec"), {})
    return schema


def is_in_policy_crd(release: Release, path: Path) -> bool:
    below = tuple(part for step in path for part in ("properties", step))
    return get(spec_schema(release, "ClusterPolicy"), below) is not None


def _missing(value: Any, schema: Tree, at: Path) -> Iterator[Path]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _missing(item, schema.get("items", {}), (*at, index))
    elif isinstance(value, dict) and "properties" in schema:
        for key, item in value.items():
            if key in schema["properties"]:
                yield from _missing(item, schema["properties"][key], (*at, key))
            elif not schema.get("x-kubernetes-preserve-unknown-fields"):
                yield (*at, key)
