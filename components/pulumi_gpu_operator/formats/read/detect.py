"""Tells the forms of input apart."""

import re
from collections.abc import Iterable, Iterator

from .forms import Forms
from .manifests import ROOTS
from .source import Source
from .wrappers import add_values, add_wrapper

_ADDON_KEYS = {"data", "configurations", "name", "addonName", "addon-name", "addon_name"}
_VERSIONS = {"ClusterPolicy": "nvidia.com/v1", **dict.fromkeys(("GPUCluster", "NVIDIADriver"), "nvidia.com/v1alpha1")}
_STACK_KEYS = {"config", "secretsprovider", "encryptionsalt", "encryptedkey", "environment"}


def sort_documents(documents: Iterable[Source]) -> Forms:
    forms, documents = Forms(), list(_unlisted(documents))
    forms.others = [source for source in documents if source.text("kind") and _home(forms, source) is None]
    wrappers: list[Source] = []
    for source in documents:
        if (home := _home(forms, source)) is not None:
            home.append(source)
            _check_version(forms, source)
        elif source.text("kind"):
            if add_wrapper(forms, source):
                wrappers.append(source)
                # An overlay may patch the one install, in a few more documents of the same name.
                if source.text("metadata.name") != wrappers[0].text("metadata.name") or len(wrappers) > 16:
                    raise source.unreadable("This is a second install of the chart.", "Give one at a time.")
        elif stack := _stack(forms, source):
            forms.models.append(stack)
        elif _is_addon(source):
            forms.addons.append(source)
        else:
            add_values(forms, source)
    forms.others = [source for source in forms.others if not any(source is other for other in wrappers)]
    return forms


def _unlisted(documents: Iterable[Source]) -> Iterator[Source]:
    """With the items of `kubectl get -o yaml` as documents of their own."""
    for source in documents:
        if (source.text("kind") or "").endswith("List"):
            yield from (Source(item.tree, item.file, item.line) for item in source.items("items"))
        else:
            yield source


def _home(forms: Forms, source: Source) -> list[Source] | None:
    kind, api = source.text("kind"), source.text("apiVersion")
    if kind == "GpuOperator":
        return forms.models
    # Kyverno has a ClusterPolicy too.
    if api is None or api.startswith("nvidia.com/"):
        return forms.policies if kind in ROOTS else forms.drivers if kind == "NVIDIADriver" else None
    return None


def _check_version(forms: Forms, source: Source) -> None:
    kind = str(source.text("kind"))
    if kind in _VERSIONS and source.text("apiVersion") not in (None, _VERSIONS[kind]):
        message, fix = f"The API server has no {kind} of this version.", f"Write {_VERSIONS[kind]}."
        forms.note("invalid-value", "error", source.at("apiVersion"), message, fix)


def _stack(forms: Forms, source: Source) -> Source | None:
    """The model in a stack file, or in the `config` of Pulumi.yaml."""
    if not isinstance(source.tree, dict):
        return None
    config = source.tree.get("config")
    names = list(config) if isinstance(config, dict) else []
    key = next((name for name in names if name.rpartition(":")[2] == "gpuOperator"), None)
    is_stack = source.tree and source.tree.keys() <= _STACK_KEYS and (not config or any(":" in name for name in names))
    if key is None and not is_stack:
        return None
    for name in names:
        if name != key and re.fullmatch(r"gpu[-_]?operator", name.rpartition(":")[2], re.IGNORECASE):
            message = f"The settings are read from the key `{(key or 'gpuOperator')[:80]}`, so these are not."
            forms.note("unknown-field", "error", source.at(("config", name)), message, "Keep them all under that key.")
    model = source.at(("config", key or "gpuOperator"))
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
