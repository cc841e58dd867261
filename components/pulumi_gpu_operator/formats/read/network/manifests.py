"""Reads NIC policies, networks and address pools into the model."""

from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.errors import suggestion
from pulumi_gpu_operator.core.model.fields import fields_set_in, shape_at
from pulumi_gpu_operator.core.model.layers import layered_all
from pulumi_gpu_operator.core.tree import Path, Tree, digest, get, pick, put, remove, without_empty
from pulumi_gpu_operator.formats.read.conform import Conformer, plain, validated
from pulumi_gpu_operator.formats.read.installs.objects import NETWORK_KINDS
from pulumi_gpu_operator.formats.read.manifests import keep_metadata
from pulumi_gpu_operator.formats.read.quoting import report_numeric_switch, report_quoted, report_refused_type
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.model.driver import NicDriverFiles
from pulumi_gpu_operator.network.model.policy import NicClusterPolicySpec
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES
from pulumi_gpu_operator.network.sections import CLUSTER_POLICY_NAME, NETWORK_LISTS, OBJECT_LISTS, ROOT, policies
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_MAX_OBJECTS = 500
_LIST_OF_KIND = {kind: key for key, (_, kind) in OBJECT_LISTS.items()}
_POLICIES = ("NicClusterPolicy", "NicNodePolicy")
_JSON_TEXT = (("ipam",), ("rdmaSharedDevicePlugin", "config"), ("sriovDevicePlugin", "config"))
_ADVICE = {
    "deploy": "A section is deployed whenever it is present, so delete the whole section to switch it off.",
    "enabled": "A section is deployed whenever it is present, so delete the whole section to switch it off.",
    "ipamPlugin": "Whereabouts was removed in v25.10. Use `nvIpam`, or install whereabouts yourself.",
    "data": "A custom resource only names a ConfigMap: create that yourself.",
}


def read_manifests(reading: Reading, objects: list[Source]) -> None:
    for (kind, _, name), layers in _by_identity(objects).items():
        if kind == "NicClusterPolicy" and name in (None, CLUSTER_POLICY_NAME):
            _read_cluster_policy(reading, layers)
        elif kind != "NicClusterPolicy" and _is_served(reading, _LIST_OF_KIND[kind], layers[0]):
            _read_listed(reading, kind, layers)
        else:
            add_as_extra_objects(reading, layers)


def add_as_extra_objects(reading: Reading, objects: list[Source]) -> None:
    """The rules and the prediction read NIC policies there too. Of any other object, only a change is noticed."""
    for (kind, namespace, name), layers in _by_identity(objects).items():
        extras = reading.tree.get("extraObjects", [])
        reading.sources["extraObjects", len(extras)] = layers
        body = pick(plain(layered_all(layer.tree for layer in layers)), ("spec", "data"))
        metadata = without_empty({"name": name, "namespace": namespace})
        item = {"apiVersion": NETWORK_KINDS.get(kind, "v1"), "kind": kind, "metadata": metadata, **body}
        if not name:
            raise layers[0].at("metadata.name").unreadable("Needs a name, as plain text.")
        reading.tree["extraObjects"] = [*extras, item]
        if kind in NETWORK_KINDS and kind not in _POLICIES:
            reading.uninterpreted.append(digest(item))


def _by_identity(objects: list[Source]) -> dict[tuple[str, str | None, str | None], list[Source]]:
    """A later document for the same object patches it."""
    if len(objects) > _MAX_OBJECTS:
        raise objects[_MAX_OBJECTS].unreadable(f"Is past the limit of {_MAX_OBJECTS} documents of one form.")
    found: dict[tuple[str, str | None, str | None], list[Source]] = {}
    for source in objects:
        kind = str(source.text("kind"))
        namespace = source.text("metadata.namespace") if _is_namespaced(kind) else None
        found.setdefault((kind, namespace, source.text("metadata.name")), []).append(source)
    return found


def _is_namespaced(kind: str) -> bool:
    return not NETWORK_KINDS.get(kind, "").startswith("mellanox.com/")


def _is_served(reading: Reading, key: tuple[str, ...], source: Source) -> bool:
    """Whether the object is one that this install's operator reads. The first that has a namespace may tell its."""
    network = reading.tree["networkOperator"]
    if key[0] == "sriov" and get(network, "sriov.enabled") is False:
        return False
    namespace = source.text("metadata.namespace")
    if not namespace or not _is_namespaced(OBJECT_LISTS[key][1]) or namespace == network.get("namespace"):
        return True
    # A network of virtual functions may be in the namespace of its pods.
    if key in NETWORK_LISTS:
        return False
    if "namespace" in network:
        message = f"The operator looks for this only in its own namespace, {network['namespace']}."
        reading.report("invalid-value", "error", (), message, "Move it there.", source.at("metadata.namespace"))
        return False
    reading.sources[*ROOT, "namespace"] = [source.at("metadata.namespace")]
    reading.overlay(validated(reading, {"networkOperator": {"namespace": namespace}}, GpuOperatorArgs))
    return True


def _read_cluster_policy(reading: Reading, layers: list[Source]) -> None:
    specs = [layer.at("spec") for layer in layers]
    reading.sources[ROOT] = specs
    spec = _spec(reading, NicClusterPolicySpec, specs, ROOT)
    reading.overlay({"networkOperator": validated(reading, spec, NicClusterPolicySpec, ROOT)})
    if reading.tree["networkOperator"].keys() & spec.keys():
        keep_metadata(reading, layers[0], "NicClusterPolicy")


def _read_listed(reading: Reading, kind: str, layers: list[Source]) -> None:
    key = _LIST_OF_KIND[kind]
    found = get(reading.tree, (*ROOT, *key), [])
    at, name = (*ROOT, *key, len(found)), layers[0].at("metadata.name")
    specs = [layer.at("spec") for layer in layers]
    reading.sources |= {at: specs, (*at, "name"): [name]}
    reading.sources.setdefault((*ROOT, *key), [layers[0].at("kind")])
    model = _model_at(NetworkOperatorArgs, (*key, 0))
    given = f"unknown-{len(found)}" if name.tree is UNKNOWN else name.text(())
    spec = without_empty({"name": given}) | _spec(reading, model, specs, at)
    if item := validated(reading, spec, model, at):
        put(reading.tree, (*ROOT, *key), [*found, item])
        keep_metadata(reading, layers[0], f"{kind}/{given}")


def _model_at(root: type[Model], path: Path) -> Any:
    shape = shape_at(root, path)
    return shape.model if shape and shape.model else root


def _spec(reading: Reading, model: type[Model], layers: list[Source], at: Path) -> Tree:
    spec = layered_all({} if layer.tree is None else layer.tree for layer in layers)
    if not (spec is UNKNOWN or isinstance(spec, dict)):
        raise layers[-1].unreadable("Must be a map of settings.")
    conformer = Conformer(reading)
    tree = conformer.settings(model, spec, at)
    ours = [path for path, field, _ in fields_set_in(model, tree) if field.local]
    for path in ours:
        remove(tree, path)
    for path in (*ours, *(path[len(at) :] for path, _ in conformer.unknown_keys)):
        if _is_new_field(reading, path):
            message = "This release has the field and this library does not, so it is neither checked nor rendered."
            reading.report("unsupported-key", "warning", (*at, *path), message, "Set it in `overrides`.")
            reading.uninterpreted.append(digest(plain(get(spec, path))))
            continue
        message = "The CRD has no such field: the API server drops it, or under strict validation refuses the object."
        key = str(path[-1])[:80]
        fix = _ADVICE.get(key) or suggestion(_model_at(model, path[:-1]), key, model)
        reading.report("unknown-field", "error", (*at, *path), message, fix)
    for path in _JSON_TEXT:
        if isinstance(get(tree, path), dict):
            message, fix = "The API server takes only text here.", "Write it as JSON, after a `|`."
            reading.report("invalid-value", "error", (*at, *path), message, fix, corrected=True)
    for path, scalar in (*conformer.unquoted, *conformer.fractions):
        report_refused_type(reading, path, scalar)
    for path, _ in conformer.quoted:
        report_quoted(reading, path)
    for path in conformer.numeric_switches:
        report_numeric_switch(reading, path)
    return tree


def _is_new_field(reading: Reading, path: Path) -> bool:
    """Whether the CRDs of an added release have it."""
    changes = NETWORK_RELEASES.release(reading.tree["networkOperator"]["version"]).crd_changes
    steps = ["schema", "openAPIV3Schema", "properties", "spec"]
    for step in path:
        steps += ["items"] if isinstance(step, int) else ["properties", step]
    versions = (version for change in changes.values() for version in get(change, "versions", {}).values())
    return any(get(version, tuple(steps)) is not None for version in versions)


def read_config_maps(reading: Reading, objects: list[Source]) -> list[Source]:
    """Takes in the ConfigMaps that the policies name, and returns the other objects."""
    network = reading.tree["networkOperator"]
    by_name = {
        source.text("metadata.name"): source
        for source in objects
        if source.text("kind") == "ConfigMap"
        if "namespace" not in network or source.text("metadata.namespace") in (None, network["namespace"])
    }
    used = []
    for policy in policies(network):
        for key in ("certConfig", "repoConfig"):
            files, at = get(policy.spec, ("ofedDriver", key), {}), (*policy.at, "ofedDriver", key)
            if "name" in files and "data" not in files and files["name"] in by_name:
                used.append(source := by_name.pop(files["name"]))
                reading.sources[*at, "data"] = [source.at("data")]
                data = Conformer(reading).settings(NicDriverFiles, {"data": source.at("data").tree}, at)
                files |= validated(reading, data, NicDriverFiles, at)
    name = get(network, "docaTelemetryService.config.fromConfigMap")
    if name and name in by_name:
        used.append(by_name[name])
        add_as_extra_objects(reading, [by_name[name]])
    return [source for source in objects if not any(source is other for other in used)]
