"""The generator: from NVIDIA's chart to the content of a release's file."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path as FilePath
from tempfile import TemporaryDirectory
from typing import Any

from pulumi_gpu_operator.core.catalog import Catalog, with_v
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.kubernetes.crd_changes import crd_changes
from pulumi_gpu_operator.core.kubernetes.equivalence import differences, paths_in, without_empties, without_helm
from pulumi_gpu_operator.core.release import Release, closest_version, numbers, split_image
from pulumi_gpu_operator.core.release_file import images_apart, permissions_of, release_from
from pulumi_gpu_operator.core.tree import (
    Path,
    Tree,
    difference,
    dotted,
    get,
    is_empty,
    merge,
    pick,
    put,
    remove,
    without_empty,
)
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.gpu import chart as keys
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES
from pulumi_gpu_operator.gpu.render.crds import operator_crds
from pulumi_gpu_operator.nfd.render.crds import nfd_crds
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

from .chart import Chart, open_chart, unreadable_chart
from .spelling import chart_reads, field_at, to_model

_NAME = RELEASES.name
_NFD = f"{_NAME}-{keys.NFD}"
# Each entry of a release's permissions, and the object that the chart renders for it.
_ROLES = {
    "ClusterRole": f"ClusterRole/{_NAME}",
    "Role": f"Role/{_NAME}",
    "nfd.master": f"ClusterRole/{_NFD}",
    "nfd.worker": f"Role/{_NFD}-worker",
    "nfd.gc": f"ClusterRole/{_NFD}-gc",
    "nfd.topologyUpdater": f"ClusterRole/{_NFD}-topology-updater",
}
_POLICY = "ClusterPolicy/cluster-policy"
_NFD_WORKER = f"DaemonSet/{_NFD}-worker"
_CRD = "CustomResourceDefinition"
# Ours has an open schema, which takes whatever a later NFD writes.
_OPEN_CRD = "nodefeatures.nfd.k8s-sigs.io"
_KNOWN_HOOKS = ("upgrade-crd", "cleanup-crd", "cleanup-gpucluster", "prune")
# Sections that a default ClusterPolicy holds in part or not at all.
_FROM_VALUES = ("operator", "gds", "draDriver", "nfd")
# Switches that are off unless they are set, so that `false` says nothing.
_IDLE_WHEN_FALSE = ("use_ocp_driver_toolkit", "enableTaints", "mountUsrSrc", "checksumValuesOnly", "nodeFeatureRules")


def release_of_chart(path: str, version: str | None = None) -> Release:
    """The release that `chart` names. It must be `version`, where that is given too."""
    release = _release_of_chart(FilePath(path).absolute())
    if version and with_v(version) != release.version:
        message = f"This asks for {version}, but the chart is {release.version}."
        fix = "Make them agree, or leave `version` out."
        raise refusal(Finding("unknown-release", "error", ("version",), message, fix))
    return release


@cache
def _release_of_chart(path: FilePath) -> Release:
    return release_from(RELEASES.whole(added_content(path)), is_shipped=False)


def added_content(path: str | FilePath) -> Tree:
    """The file of a release that a user adds, which is based on the closest shipped one."""
    with TemporaryDirectory() as scratch:
        chart = open_chart(path, scratch)
        return file_content(chart, base_for(chart, RELEASES), keep_sections=True)


def base_for(chart: Chart, catalog: Catalog) -> str:
    """The shipped release that an added one is written as differences from."""
    shipped = catalog.shipped_versions()
    if chart.name == catalog.name and numbers(chart.version) < numbers(shipped[0]):
        message = f"The chart is {chart.version}, whose objects differ from all that this library can render."
        raise unreadable_chart(message, f"Use {shipped[0]} or later.")
    return closest_version(shipped, chart.version)


def file_content(chart: Chart, based_on: str | None, keep_sections: bool = False) -> Tree:
    """With `keep_sections`, a section that the chart has dropped stays, since our code may rely on it."""
    if chart.name != _NAME:
        raise unreadable_chart(f"This is the chart `{chart.name}`, not NVIDIA's `{_NAME}`.")
    rendered = chart.render()
    objects = by_name(chart.render(f"{keys.NFD}.topologyUpdater.enable=true"))
    # A trimmed copy of a shipped release takes what it leaves out from that very release.
    is_trimmed = keep_sections and chart.version == based_on and not objects.keys() >= {_POLICY, _NFD_WORKER}
    needed = [f"{_CRD}/clusterpolicies.nvidia.com", _ROLES["ClusterRole"]]
    if not is_trimmed:
        needed += [_POLICY, _NFD_WORKER]
    for name in needed:
        if name not in objects:
            raise unreadable_chart(f"This is not NVIDIA's chart as this library knows it: it has no {name}.")

    base = RELEASES.shipped_facts(based_on) if based_on else {}
    bare = Release(chart.version, defaults={}, permissions={})
    defaults, new_settings = _defaults(chart, bare, objects)
    if keep_sections:
        shipped = release_from(base, is_shipped=True).defaults
        if is_trimmed:
            defaults |= merge(pick(shipped, _FROM_VALUES), pick(defaults, _FROM_VALUES))
        defaults = {**shipped, **defaults}
    images, defaults = images_apart(defaults, chart.version)
    layout = (base or RELEASES.shipped_facts(DEFAULT_RELEASE))["permissions"]
    roles = {key: objects[name] for key, name in _ROLES.items() if name in objects}
    permissions = layout | {key: permissions_of(role, like=layout[key]) for key, role in roles.items()}
    facts = {"images": images, "defaults": defaults, "permissions": permissions}

    content: Tree = {"version": chart.version, "basedOn": based_on}
    content |= {key: difference(base.get(key, {}), value) for key, value in facts.items()}
    content |= {"newSettings": new_settings, "crds": _crd_changes(bare, rendered)}
    release = release_from(RELEASES.whole(without_empty(content)), is_shipped=False)
    return without_empty({**content, "notCarriedOver": list(_not_carried_over(release, rendered))})


def file_text(content: Tree, name: str = _NAME) -> str:
    """The file as it is saved. Images and permissions have a line each, which reads well in a review."""
    heading = f"# Generated from NVIDIA's {name} chart {content['version']}. Do not edit.\n"
    sections = (dump_yaml({key: value}, compact=key in ("defaults", "crds")) for key, value in content.items())
    return heading + "".join(sections)


def by_name(objects: list[Tree]) -> dict[str, Tree]:
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}


def _defaults(chart: Chart, release: Release, objects: dict[str, Tree]) -> tuple[Tree, Tree]:
    """The chart's defaults under the model's paths, and those of its ClusterPolicy that the model lacks."""
    policy = without_helm(get(objects, (_POLICY, "spec"), {}))
    # `resolve` adds this label where it belongs.
    remove(policy, ("daemonsets", "labels", "app.kubernetes.io/managed-by"))
    # Older charts fill `ccManager.env` from the wrong key, which leaves it empty.
    for key in ("daemonsets.labels", "ccManager.env"):
        if is_empty(get(policy, key)):
            remove(policy, key)
    new_settings: Tree = {}
    for path in list(_unknown_to_model(policy)):
        put(new_settings, path, remove(policy, path))

    values: Tree = {"operator": {"enabled": True, "version": chart.version}}
    for path, value in _values_read(release, chart.values):
        if path[0] in _FROM_VALUES:
            put(values, path, value)
    image = get(objects, (_NFD_WORKER, "spec", "template", "spec", "containers", 0, "image"), "")
    defaults = merge(without_empties(values), {"nfd": split_image(image)} if image else {}, policy)
    try:
        GpuOperatorArgs.from_tree(defaults)
    except ConfigError as error:
        first = error.findings[0]
        message = f"The chart's default for `{first.path}` is of a form that this library does not know."
        raise unreadable_chart(f"{message} {first.message}", "Upgrade this library.") from None
    return defaults, new_settings


def _unknown_to_model(tree: Tree, above: Path = ()) -> Iterator[Path]:
    for key, value in tree.items():
        field = field_at((*above, key))
        if field is None:
            yield (*above, key)
        elif field.shape.model and isinstance(value, dict):
            yield from _unknown_to_model(value, (*above, key))


def _values_read(release: Release, values: Tree, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that says something and that a field of the model stands for, with that field's path."""
    for name, value in values.items():
        key = (*above, name)
        path = to_model(key)
        field = field_at(path)
        if is_empty(value) or (value is False and path[-1] in _IDLE_WHEN_FALSE):
            continue
        if key == (keys.NFD, "image"):
            yield from _values_read(release, value, key)
        elif field is None or not chart_reads(release, path):
            continue
        elif field.shape.model and isinstance(value, dict):
            yield from _values_read(release, value, key)
        else:
            yield path, str(value) if field.shape.kind == "string" else value


def _crd_changes(release: Release, rendered: list[Tree]) -> Tree:
    ours = [*operator_crds(release), *nfd_crds(release)]
    changes = crd_changes(ours, (item for item in rendered if item["kind"] == _CRD))
    changes.pop(_OPEN_CRD, None)
    return changes


def _not_carried_over(release: Release, rendered: list[Tree]) -> Iterator[str]:
    hooks = [item for item in rendered if get(item, ("metadata", "annotations", "helm.sh/hook"))]
    theirs = [item for item in rendered if item["kind"] != _CRD and item not in hooks]
    yield from differences(render.objects(resolve({}, release=release)), theirs)
    for name in by_name(hooks):
        if name.startswith("Job/") and not name.endswith(_KNOWN_HOOKS):
            yield f"The chart runs the hook {name}, and this library does not."
    for path in paths_in(release.new_settings):
        if path[-1] == "image":
            yield f"The image at `{dotted(path[:-1])}` is new, so it is neither listed nor moved to a mirror."
    if names := [dotted(path) for path in _new_fields(release)]:
        yield f"These fields are new, so they are not checked and only `overrides` can set them: {', '.join(names)}."


def _new_fields(release: Release) -> Iterator[Path]:
    """The fields that the chart's ClusterPolicy has, and the model lacks."""

    def inside(schema: Any, above: Path) -> Iterator[Path]:
        for key, inner in get(schema, "properties", {}).items():
            if field_at((*above, key)):
                yield from inside(inner, (*above, key))
            elif inner is not None:
                yield (*above, key)

    versions = get(release.crd_changes, ("clusterpolicies.nvidia.com", "versions"), {})
    for version in versions.values():
        yield from inside(get(version, "schema.openAPIV3Schema.properties.spec"), ())
