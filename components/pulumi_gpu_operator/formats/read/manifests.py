"""Reads ClusterPolicy, GPUCluster and NVIDIADriver manifests, as the controller would interpret them."""

import re
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.fields import fields, fields_set_in
from pulumi_gpu_operator.core.model.layers import layered_all
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, merge, put, remove, split_path
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.resolve.drivers import DRIVER_SPELLINGS
from pulumi_gpu_operator.stack.resolve.defaults import defaults

from .conform import Conformer, plain, validated
from .helm.spelling import field_at, to_model
from .misplaced_keys import RightPlace, right_place_of, would_have_effect
from .quoting import report_numeric_switch, report_quoted, report_refused_type
from .reading import Reading
from .source import Source

ROOTS: dict[str, type[Model]] = {"ClusterPolicy": ClusterPolicySpec, "GPUCluster": GpuClusterSpec}
# Written by the tools that apply an object, or by this library.
_BOOKKEEPING = re.compile(r"([\w.-]+\.)?(kubernetes\.io|helm\.sh|fluxcd\.io|argoproj\.io|pulumi\.com)/.*")


def read_policies(reading: Reading, policies: list[Source], others: list[Source], patches: bool) -> None:
    """With `patches`, a policy with few sections is read as a patch over the others."""
    parts = [policy for policy in policies if patches and _is_patch(policy)]
    whole = [policy for policy in policies if not any(policy is part for part in parts)]
    from_chart = reading.origin != "manifest" and reading.tree.get("policyKind") != "none"
    base, extras = ([], whole) if from_chart else (whole[:1], whole[1:])
    for extra in extras:
        message = (
            "There is already a ClusterPolicy or GPUCluster, and the operator serves only one. This one is not read."
        )
        reading.report("one-root-resource", "error", "policyKind", message, "Keep one.", extra.at("kind"))
    layers = [*base, *parts]
    if not layers:
        return
    first = layers[0]
    kind, name = str(first.text("kind")), first.text("metadata.name")
    specs = [layer.at("spec") for layer in layers]
    reading.sources[()] = [*reading.sources.get((), []), *specs]
    reading.sources |= {("policyKind",): [first.at("kind")], ("clusterPolicyName",): [first.at("metadata.name")]}
    tree = {"policyKind": kind} if kind != "ClusterPolicy" or reading.tree.get("policyKind") else {}
    if kind == "ClusterPolicy" and name and not from_chart:
        tree["clusterPolicyName"] = name
    if kind == "GPUCluster" and name not in (None, "gpu-cluster"):
        reading.report("invalid-value", "error", "clusterPolicyName", "A GPUCluster must be named gpu-cluster.")
    spec = layered_all(spec.tree for spec in specs)
    if base:
        tree["defaults"] = "controller"
        _check_sections(reading, kind, spec)
    elif not from_chart:
        message = "It has few sections, so it is read as a patch over the chart's defaults. Alone, it would be refused."
        reading.report("partial-policy", "info", (), message, source=specs[0])
    reading.overlay(validated(reading, {**tree, **_spec(reading, ROOTS[kind], spec, ())}))
    keep_metadata(reading, first, kind)
    if base and kind == "ClusterPolicy":
        _check_images(reading, first, others)


def read_drivers(reading: Reading, drivers: list[Source]) -> None:
    found = reading.tree.get("nvidiaDrivers")
    if found is None:
        made = reading.origin != "manifest" and get(reading.tree, "driver.useNvidiaDriverCRD")
        found = [{"name": "default"}] if made and get(reading.tree, "driver.enabled", True) else []
    names = {driver["name"] for driver in found}
    for source in drivers:
        at, name = ("nvidiaDrivers", len(found)), source.at("metadata.name")
        reading.sources |= {at: [source.at("spec")], (*at, "name"): [name]}
        given = f"unknown-{len(found)}" if name.tree is UNKNOWN else source.text("metadata.name")
        if given in names:
            reading.report("one-root-resource", "error", (*at, "name"), "Another NVIDIADriver has this name.")
            continue
        spec = _spec(reading, NvidiaDriverArgs, source.at("spec").tree, at)
        named = {"name": given} if given else {}
        if driver := validated(reading, {**named, "inherit": False, **spec}, NvidiaDriverArgs, at):
            names.add(given)
            found.append(driver)
            keep_metadata(reading, source, f"NVIDIADriver/{given}")
    reading.tree["nvidiaDrivers"] = found
    if reading.origin == "helm" and not get(reading.tree, "driver.useNvidiaDriverCRD"):
        put(reading.tree, "driver.useNvidiaDriverCRD", False)


def _required(kind: str) -> list[str]:
    known = fields(ROOTS[kind]).items()
    return [key for key, field in known if any(isinstance(m, Crd) and m.required for m in field.shape.metadata)]


def _is_patch(policy: Source) -> bool:
    spec, required = policy.at("spec").tree, _required(str(policy.text("kind")))
    return isinstance(spec, dict) and bool(spec) and 2 * sum(key in spec for key in required) < len(required)


def _check_sections(reading: Reading, kind: str, spec: Any) -> None:
    if not isinstance(spec, dict | None):
        return
    for key in _required(kind):
        if get(spec, key) is None:
            message = f"The CRD requires this section, so the API server refuses the {kind}."
            reading.report("missing-section", "error", key, message, f"Add `{key}: {{}}`.", corrected=True)


def _spec(reading: Reading, model: type[Model], spec: Any, at: Path) -> Tree:
    if not (spec is None or spec is UNKNOWN or isinstance(spec, dict)):
        reading.report("invalid-value", "error", at, "Must be a map of settings.", source=reading.source_of(at))
        return {}
    conformer = Conformer(reading)
    tree = conformer.settings(model, spec, at)
    ours = [(path, value) for path, field, value in fields_set_in(model, tree) if field.local]
    for path, _ in ours:
        remove(tree, path)
    unknown_keys = [*conformer.unknown_keys, *(((*at, *path), value) for path, value in ours)]
    for path, scalar in (*conformer.unquoted, *conformer.fractions):
        if not any(path[: len(unknown_key)] == unknown_key for unknown_key, _ in unknown_keys):
            report_refused_type(reading, path, scalar)
    for path, _ in conformer.quoted:
        report_quoted(reading, path)
    for path in conformer.numeric_switches:
        report_numeric_switch(reading, path)
    effective = {"nvidiaDrivers": [tree] * (int(at[1]) + 1)} if at else merge(reading.release.defaults, tree)
    for path, value in unknown_keys:
        right = _right_place(path, at)
        has_effect = would_have_effect(path, value, right.path, effective)
        place = f"It belongs at `spec.{dotted(right.path[len(at) :])}`." if right.path else ""
        message = "The CRD has no such field: the API server drops it, or under strict validation refuses the object."
        fix = " ".join(filter(None, (place, right.advice))) or "Delete it."
        reading.report("unknown-field", "error" if has_effect else "warning", path, message, fix)
    return tree


def _right_place(path: Path, at: Path) -> RightPlace:
    inside = path[len(at) :]
    renamed = {**DRIVER_SPELLINGS, "virtualTopology": "virtualTopologyConfig"}.get(dotted(inside))
    if at and renamed:
        return RightPlace((*at, *split_path(renamed)))
    if not at and path[-1] == "nvidiaDriverCRD":
        return RightPlace(("driver", "useNvidiaDriverCRD"))
    if not at and to_model(path) != path and field_at(to_model(path)) and to_model(path)[0] != "nfd":
        return RightPlace(to_model(path))
    if path[-1] in ("data", "create", "secretEnvData"):
        return RightPlace((), "A custom resource only names a ConfigMap or a Secret: create that yourself.")
    if not at and (field_at(path) or to_model(path)[0] == "nfd"):
        return RightPlace(None, "It is a setting of the chart or of this library, not of the custom resource.")
    right = right_place_of(path)
    return right if not right.path or (right.path[: len(at)] == at and right.path[0] != "nfd") else RightPlace(None)


def keep_metadata(reading: Reading, source: Source, target: str) -> None:
    for key in ("labels", "annotations"):
        given = plain(source.at(("metadata", key)).tree)
        if not isinstance(given, dict):
            continue
        for name, value in given.items():
            if value is not None and not _BOOKKEEPING.fullmatch(name):
                text = source.text(("metadata", key, name)) or ""
                put(reading.tree, ("overrides", target, "metadata", key, name), text)


def _check_images(reading: Reading, policy: Source, others: list[Source]) -> None:
    """The controller has no images of its own. OLM gives it some, and the chart's Deployment does not."""
    tree = reading.tree
    effective = merge(defaults(reading.release, tree), tree)
    missing = [
        key
        for key, operand in OPERANDS.items()
        if operand.deployed(effective, reading.release) and not get(tree, (key, "image"))
        if not (key == "driver" and get(tree, "driver.useNvidiaDriverCRD"))
        if not reading.unknown & {(key,), (key, "image"), (key, "enabled")}
    ]
    kinds = {other.text("kind") for other in others}
    on_openshift = tree.get("platform") == "openshift" or (
        "platform" not in tree
        and (get(tree, "operator.use_ocp_driver_toolkit") or get(tree, "operator.defaultRuntime") == "crio")
    )
    if not missing or get(tree, "operator.enabled") is False:
        return
    if on_openshift or kinds & {"Subscription", "ClusterServiceVersion"}:
        put(tree, "operator.enabled", False)
        if get(tree, "operator.use_ocp_driver_toolkit"):
            reading.implied["platform"] = "openshift"
        message = "It leaves images to the operator, so OLM is taken to install that, and none of its objects are made."
        reading.report("operator-from-olm", "info", (), message, source=policy.at("spec"))
        return
    by_helm = policy.text(("metadata", "labels", "app.kubernetes.io/managed-by")) == "Helm"
    sure = "platform" in tree or by_helm or "Deployment" in kinds or reading.origin == "helm"
    message = f"No image is given for {', '.join(missing)}. Only an operator that OLM installed has images of its own"
    message += ", so this one stops with an error." if sure else "; any other stops with an error."
    fix = "Give each a `repository`, `image` and `version`" + ("." if sure else ", or declare the platform.")
    reading.report("missing-image", "error" if sure else "warning", (missing[0], "image"), message, fix, corrected=True)
