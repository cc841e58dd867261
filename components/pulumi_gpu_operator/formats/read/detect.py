"""Tells the forms of input apart."""

import difflib
import re
from collections.abc import Iterable

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.gpu import chart

from .documents import unlisted
from .forms import Forms
from .helm.spelling import CHART_SECTIONS, field_at
from .installs import GPU_OPERATOR, NETWORK_OPERATOR
from .installs.install import is_chart
from .installs.objects import NETWORK_KINDS, READERS_BY_KIND, is_own
from .manifests import ROOTS
from .misplaced_keys import right_place_of
from .source import NotOurs, Source

_ADDON_KEYS = {"data", "configurations", "name", "addonName", "addon-name", "addon_name"}
_VERSIONS = {"ClusterPolicy": "nvidia.com/v1", **dict.fromkeys(("GPUCluster", "NVIDIADriver"), "nvidia.com/v1alpha1")}
_STACK_KEYS = {"config", "secretsprovider", "encryptionsalt", "encryptedkey", "environment"}
_CHART_KEYS = {*CHART_SECTIONS, *(key.partition(".")[0] for key in (*chart.OWN_KEYS, *chart.RENAMED))}
_GPU_KEYS = _CHART_KEYS - {"operator", "nfd", chart.NFD, "global"}
NETWORK_KEYS = (
    *("sriovNetworkOperator", "sriov-network-operator", "maintenanceOperator", "maintenance-operator-chart"),
    *("nfd.deployNodeFeatureRules", "operator.admissionController", "operator.ofedDriver", "operator.useDTK"),
    *("operator.cniBinDirectory", "operator.cniNetworkDirectory", "operator.maintenanceOperator"),
    *("deployCR", "ofedDriver", "rdmaSharedDevicePlugin", "sriovDevicePlugin", "secondaryNetwork", "nvIpam"),
)
"""Keys that only the Network Operator's chart has, or once had."""


def sort_documents(documents: Iterable[Source]) -> Forms:
    forms = Forms()
    add_documents(forms, unlisted(documents))
    return forms


def add_documents(forms: Forms, documents: Iterable[Source]) -> None:
    for source in documents:
        if source.text("kind"):
            _add_object(forms, source)
        elif _is_stack(source):
            _add_stack(forms, source)
        elif _is_addon(source):
            forms.addons.append(source)
        else:
            forms.add_values(source)


def is_bare_values(source: Source) -> bool:
    return not (source.text("kind") or _is_stack(source) or _is_addon(source))


def charts_of_values(source: Source) -> list[str]:
    """The charts that bare values are for, by their keys. Empty where those would suit either."""
    keys = [key for key, _ in source.entries(())]
    nested = [name for name in (GPU_OPERATOR, NETWORK_OPERATOR) if is_chart(name, *keys)]
    if GPU_OPERATOR in nested:
        return nested
    if _GPU_KEYS.intersection(keys):
        return [GPU_OPERATOR]
    return [NETWORK_OPERATOR] if nested or any(not source.at(key).missing for key in NETWORK_KEYS) else []


def refuse_foreign_values(source: Source) -> None:
    """Raises NotOurs for a map that has next to nothing in common with the chart's values."""
    keys = [key for key, _ in source.entries(()) if key != "global"]
    if any(is_chart(GPU_OPERATOR, key) for key in keys):
        return
    if {"metadata", "spec"} <= set(keys):
        raise source.unreadable("Looks like a Kubernetes object, and has no `kind`.", "Add it.")
    known = [key for key in keys if key in _CHART_KEYS]
    # A misspelt or misplaced key of ours is a mistake to report, and says nothing either way.
    foreign = [
        key for key in keys[:200] if key not in known and not field_at((key,)) and right_place_of((key,)).path is None
    ]
    if len(foreign) > 5 * len(known) and 2 * len(foreign) >= len(keys[:200]):
        message = f"Does not look like the chart's values, which have no `{foreign[0][:80]}`."
        raise NotOurs(source, message, "Give the GPU Operator's values, or the file that installs it.")


def _add_object(forms: Forms, source: Source) -> None:
    kind, api = str(source.text("kind")), source.text("apiVersion")
    # Kyverno has a ClusterPolicy too.
    is_nvidias = api is None or api.startswith("nvidia.com/")
    if kind == "GpuOperator":
        forms.models.append(source)
    elif kind == "NetworkOperator":
        forms.of_chart(NETWORK_OPERATOR).models.append(source)
    elif kind in NETWORK_KINDS and is_own(NETWORK_OPERATOR, source):
        forms.of_chart(NETWORK_OPERATOR).policies.append(source)
        _check_version(forms, source)
    elif is_nvidias and kind in _VERSIONS:
        (forms.policies if kind in ROOTS else forms.drivers).append(source)
        _check_version(forms, source)
    elif meant := _kind_meant(source, kind, is_nvidias):
        finding = Finding("invalid-value", "error", (), "There is no such kind.", f"Write {meant}.")
        owner = NETWORK_OPERATOR if meant in (*NETWORK_KINDS, "NetworkOperator") else GPU_OPERATOR
        forms.of_chart(owner).unresolved.append(source.at("kind").place(finding))
    else:
        forms.others.append(source)


def _kind_meant(source: Source, kind: str, is_nvidias: bool) -> str | None:
    if is_nvidias or is_own(NETWORK_OPERATOR, source) or source.text("apiVersion") == NETWORK_KINDS["NicNodePolicy"]:
        kinds = {each.lower(): each for each in (*_VERSIONS, *NETWORK_KINDS, "GpuOperator", "NetworkOperator")}
        if near := difflib.get_close_matches(kind.lower()[:80], kinds, n=1, cutoff=0.9):
            return kinds[near[0]]
    wrapper = next((each for each in READERS_BY_KIND if each != kind and each.lower() == kind.lower()), None)
    if wrapper and GPU_OPERATOR in repr(source.tree):
        return wrapper
    return None


def _check_version(forms: Forms, source: Source) -> None:
    kind = str(source.text("kind"))
    served = (_VERSIONS | NETWORK_KINDS)[kind]
    if source.text("apiVersion") not in (None, served):
        message, fix = f"The API server has no {kind} of this version.", f"Write {served}."
        forms.note("invalid-value", "error", source.at("apiVersion"), message, fix)


def _is_stack(source: Source) -> bool:
    names = [name for name, _ in source.entries("config")]
    if _settings_key(names) or _settings_key(names, "networkOperator"):
        return True
    keys = {key for key, _ in source.entries(())}
    return bool(keys) and keys <= _STACK_KEYS and (not source.at("config").tree or any(":" in name for name in names))


def _settings_key(names: list[str], key: str = "gpuOperator") -> str | None:
    return next((name for name in names if name.rpartition(":")[2] == key), None)


def _add_stack(forms: Forms, source: Source) -> None:
    names = [name for name, _ in source.entries("config")]
    network_key = _settings_key(names, "networkOperator")
    if network_key:
        forms.of_chart(NETWORK_OPERATOR).models.append(_under_key(forms, source, network_key))
    if _settings_key(names) or not network_key:
        forms.models.append(_stack_settings(forms, source))


def _stack_settings(forms: Forms, source: Source) -> Source:
    """The model in a stack file, or in the `config` of Pulumi.yaml."""
    names = [name for name, _ in source.entries("config")]
    key = _settings_key(names)
    for name in names:
        if name != key and re.fullmatch(r"gpu[-_]?operator", name.rpartition(":")[2], re.IGNORECASE):
            message = f"The settings are read from the key `{(key or 'gpuOperator')[:80]}`, so these are not."
            forms.note("unknown-field", "error", source.at(("config", name)), message, "Keep them all under that key.")
    return _under_key(forms, source, key or "gpuOperator")


def _under_key(forms: Forms, source: Source, key: str) -> Source:
    model = source.at(("config", key))
    if "runtime" in source.tree and isinstance(model.tree, dict):
        model = model.at("value" if "value" in model.tree else "default")
    # `pulumi config set` without --path stores JSON as text, which the program parses.
    return next(iter(forms.budget.embedded(model)), model) if isinstance(model.tree, str) else model


def _is_addon(source: Source) -> bool:
    if isinstance(source.tree, dict) and not source.tree.keys() & _ADDON_KEYS:
        return False
    # Imported late, as most runs have no use for Oracle's catalog.
    from .addons import is_addon

    return is_addon(source.tree)
