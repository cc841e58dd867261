"""The generator: from NVIDIA's network-operator chart to the content of a release's file."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.kubernetes.crd_changes import crd_changes
from pulumi_gpu_operator.core.kubernetes.equivalence import differences, paths_in
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS, image_reference
from pulumi_gpu_operator.core.release import Release, split_image
from pulumi_gpu_operator.core.release_file import permissions_of, release_from
from pulumi_gpu_operator.core.tree import Tree, copied, difference, dotted, get, is_empty, put, remove, without_empty
from pulumi_gpu_operator.formats.read import documents
from pulumi_gpu_operator.formats.read.helm.chart import Chart, unreadable_chart
from pulumi_gpu_operator.formats.read.helm.chart_release import by_name
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.network import chart as keys
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE, NETWORK_RELEASES
from pulumi_gpu_operator.network.render.crds import generated_crds
from pulumi_gpu_operator.network.render.operator import nic_label_rule, operator_objects
from pulumi_gpu_operator.network.render.sriov import sriov_objects, sriov_operator_config

from .values import unknown_entries

_NAME = NETWORK_RELEASES.name
_SRIOV, _DAEMON = f"{_NAME}-{keys.SRIOV}", "sriov-network-config-daemon"
# Each entry of a release's permissions, and the object that the chart renders for it.
_ROLES = {
    "ClusterRole": f"ClusterRole/{_NAME}",
    "sriov-operator-ClusterRole": f"ClusterRole/{_SRIOV}",
    "sriov-operator-Role": f"Role/{_SRIOV}",
    "sriov-daemon-ClusterRole": f"ClusterRole/{_DAEMON}",
    "sriov-daemon-Role": f"Role/{_DAEMON}",
    "sriov-webhook-Role": "Role/operator-webhook-sa",
}
_NICS, _CRD = "ConfigMap/supported-nic-ids", "CustomResourceDefinition"
_KNOWN_HOOKS = ("upgrade-crd", "keep-ncp", "pre-delete-hook")
_INIT_CONTAINER = "operator.ofedDriver.initContainer"
_OWN_TAG = "{release}"
_USUAL_TAG = f"{_NAME}-{_OWN_TAG}"


def network_file_content(chart: Chart, based_on: str | None, images_file: str | None) -> Tree:
    """`images_file` is hack/release.yaml of NVIDIA's repository, at the chart's release."""
    if chart.name != _NAME:
        raise unreadable_chart(f"This is the chart `{chart.name}`, not NVIDIA's `{_NAME}`.", "Leave --network out.")
    rendered = chart.render("nfd.enabled=false", f"{keys.SRIOV_SWITCH}=true")
    objects = by_name(rendered)
    for name in (f"{_CRD}/nicclusterpolicies.mellanox.com", _NICS, *_ROLES.values()):
        if name not in objects:
            raise unreadable_chart(f"This is not NVIDIA's chart as this library knows it: it has no {name}.")

    base = NETWORK_RELEASES.shipped_facts(based_on) if based_on else {}
    layout = base or NETWORK_RELEASES.shipped_facts(DEFAULT_NETWORK_RELEASE)
    images, defaults = _defaults(chart, objects[_NICS]["data"])
    if images_file:
        images |= _listed_images(chart, images_file)
    else:
        images |= _usual_images(layout, images, keep_versions=based_on == chart.version)
    facts = {
        "images": {key: image.replace(chart.version, _OWN_TAG) for key, image in images.items()},
        "defaults": defaults,
        "permissions": {key: permissions_of(objects[name], layout["permissions"][key]) for key, name in _ROLES.items()},
    }
    content: Tree = {"version": chart.version, "basedOn": based_on}
    content |= {key: difference(base.get(key, {}), value) for key, value in facts.items()}
    content["newSettings"] = {}
    for key, value in unknown_entries(chart.values):
        put(content["newSettings"], key, value)
    theirs = (item for item in rendered if item["kind"] == _CRD)
    content["crds"] = crd_changes(generated_crds(chart.version, True), theirs)
    release = release_from(NETWORK_RELEASES.whole(without_empty(content)), is_shipped=False)
    return without_empty({**content, "notCarriedOver": list(_not_carried_over(chart, release, rendered))})


def _defaults(chart: Chart, nics: Tree) -> tuple[Tree, Tree]:
    """The chart's images as one reference each, and its other defaults, under the model's paths."""
    defaults: Tree = {}
    for key, path in keys.FIELDS.items():
        if not is_empty(value := get(chart.values, key)):
            put(defaults, path, copied(value))
    images = {f"sriov.images.{key}": image for key, image in (remove(defaults, "sriov.images") or {}).items()}
    for at in ("operator", _INIT_CONTAINER):
        parts = {part: str(remove(defaults, f"{at}.{part}") or chart.version) for part in IMAGE_PARTS}
        images[at] = image_reference(parts)
    for switch in ("sriov.enabled", "sriov.admissionControllers"):
        remove(defaults, switch)
    put(defaults, "sriov.supportedNics", nics)
    try:
        NetworkOperatorArgs.from_tree(defaults)
    except ConfigError as error:
        first = error.findings[0]
        message = f"The chart's default for `{first.path}` is of a form that this library does not know."
        raise unreadable_chart(f"{message} {first.message}", "Upgrade this library.") from None
    return images, defaults


def _listed_images(chart: Chart, file: str) -> Tree:
    listed = next(iter(documents.load(file)), Source({}, file))
    if listed.text("NetworkOperator.version") != chart.version:
        fix = f"Take hack/release.yaml from the tag {chart.version} of github.com/Mellanox/network-operator."
        raise listed.unreadable(f"Does not list the images of {chart.version}.", fix)
    images = {}
    for key, path in keys.OPERAND_IMAGES.items():
        parts = {part: listed.text((key, part)) for part in IMAGE_PARTS}
        if all(parts.values()):
            images[path] = image_reference(parts)
    return images


def _usual_images(base: Tree, of_chart: Tree, keep_versions: bool) -> Tree:
    """Most operands are tagged as the init container is. The others get no tag, and never another release's."""
    own_tag = split_image(of_chart[_INIT_CONTAINER])["version"]
    images = {}
    for path in keys.OPERAND_IMAGES.values():
        name, _, tag = base["images"][path].rpartition(":")
        if tag == _USUAL_TAG:
            images[path] = f"{name}:{own_tag}"
        else:
            images[path] = f"{name}:{tag}" if keep_versions else name
    return images


def _not_carried_over(chart: Chart, release: Release, rendered: list[Tree]) -> Iterator[str]:
    hooks = [item for item in rendered if get(item, ("metadata", "annotations", "helm.sh/hook"))]
    theirs = [item for item in rendered if item["kind"] != _CRD and item not in hooks]
    network = {**release.defaults, "namespace": _NAME, "releaseName": _NAME}
    ours = [*operator_objects(network, release).values(), *sriov_objects(network, release).values()]
    yield from differences([*ours, sriov_operator_config(network), nic_label_rule()], theirs)
    for name in by_name(hooks):
        if name.startswith("Job/") and not name.endswith(_KNOWN_HOOKS):
            yield f"The chart runs the hook {name}, and this library does not."
    if not keys.nfd_values(chart.version)["image"].items() <= get(chart.values, (keys.NFD, "image"), {}).items():
        yield "The chart's own NFD has an image of another name than in earlier releases."
    if names := [dotted(path) for path in paths_in(release.new_settings)]:
        yield f"These values are new, and this library does not act on them: {', '.join(names)}."
