"""From OKE's add-on arguments to the model: as the OCI CLI takes or prints them, or as Pulumi passes them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi_gpu_operator.clouds.oke.addon_facts import (
    ADDONS,
    CERT_MANAGER,
    GPU_OPERATOR,
    GPU_PLUGIN,
    NETWORK_OPERATOR,
    NFD,
    AddonFacts,
)
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Finding, Severity, nearest
from pulumi_gpu_operator.core.tree import Path, Tree, get, put
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .addon_values import corrected_tolerations, decoded
from .conform import Conformer, as_scalar, validated
from .reading import Reading
from .source import Scalar, Source, bare

_NAME_KEYS = ("addonName", "addon-name", "addon_name")


def is_addon(document: Any) -> bool:
    """Whether it is an add-on, a list of them, or the OCI CLI's answer with either."""
    entries = [entry.tree for entry in _entries(Source(document))]
    return bool(entries) and all(map(_looks_like_one, entries))


def addons_tree(documents: Iterable[Any]) -> tuple[Tree, list[Finding], dict[Path, list[Source]]]:
    """One cluster's add-ons as a GpuOperatorArgs tree, with what is wrong and where each path was written.

    The tree is not validated, and holds UNKNOWN for each value that is not known or cannot be decoded.
    """
    found = _AddonReader()
    for document in documents:
        for entry in _entries(document if isinstance(document, Source) else Source(document)):
            found.add(entry)
    found.switch_off_absent()
    return found.tree, found.findings, found.sources


def read_addons(reading: Reading, documents: Iterable[Any]) -> None:
    tree, findings, sources = addons_tree(documents)
    reading.origin = "addon"
    reading.sources |= sources
    reading.add(findings)
    conformer = Conformer(reading)
    reading.tree = validated(reading, conformer.settings(GpuOperatorArgs, tree))
    conformer.report_unknown_keys()
    for at, _ in conformer.unquoted:
        if at[-1] == "value" or at[-2] in ("labels", "annotations", "additionalLabels", "nodeSelectors"):
            reading.report(
                "unquoted-text", "error", at, "Kubernetes takes only text here.", "Quote it.", corrected=True
            )


def _entries(source: Source) -> Iterator[Source]:
    if isinstance(source.tree, dict) and "data" in source.tree and source.tree.keys() <= {"data", "etag"}:
        source = source.at("data")
    yield from source.items(()) if isinstance(source.tree, list) else [source]


def _looks_like_one(tree: Any) -> bool:
    if not isinstance(tree, dict):
        return False
    return any(key in tree for key in (*_NAME_KEYS, "configurations")) or {"name", "lifecycle-state"} <= tree.keys()


@dataclass
class _AddonReader:
    tree: Tree = field(default_factory=lambda: {"okeAddons": {}})
    findings: list[Finding] = field(default_factory=list)
    sources: dict[Path, list[Source]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)

    def add(self, entry: Source) -> None:
        if (addon := self._identify(entry)) is None:
            return
        self.names.add(addon.name)
        self.sources[addon.own] = [replace(entry, tree=None, path=(addon.name,))]
        self.sources[(*addon.own, "version")] = [replace(entry.at("version"), path=("version",))]
        for key, argument in addon.arguments.items():
            self.sources[argument.at] = [replace(entry, tree=None, path=(key,))]
        if addon in (CERT_MANAGER, GPU_PLUGIN, NETWORK_OPERATOR):
            put(self.tree, addon.own, {})
        version = _text(entry.at("version").tree)
        if version is not None or addon.versions:
            put(self.tree, (*addon.own, "version"), "auto" if version is None else version)
        if cluster_id := next(filter(None, map(entry.text, ("clusterId", "cluster-id"))), None):
            self.tree["okeAddons"]["clusterId"] = cluster_id
        for key, pair in self._pairs(addon, entry.at("configurations")).items():
            self._add_argument(addon, key, pair)

    def switch_off_absent(self) -> None:
        """The model installs some things by default, which the input must not gain by leaving them out."""
        if NFD.name not in self.names:
            put(self.tree, "nfd.enabled", False)
        disables_plugin = GPU_OPERATOR.arguments["disableNvidiaGpuPlugin"].at
        if GPU_OPERATOR.name not in self.names:
            put(self.tree, (*GPU_OPERATOR.own, "enabled"), False)
        elif get(self.tree, disables_plugin) is None:
            put(self.tree, disables_plugin, False)
        webhooks = (each.at for key, each in NETWORK_OPERATOR.arguments.items() if "admission" in key)
        if CERT_MANAGER.name not in self.names and any(get(self.tree, at) is True for at in webhooks):
            put(self.tree, (*CERT_MANAGER.own, "enabled"), False)

    def _identify(self, entry: Source) -> AddonFacts | None:
        named = next((entry.at(key) for key in (*_NAME_KEYS, "name") if entry.at(key).tree is not None), None)
        if named and named.tree is UNKNOWN:
            return None
        if (name := named.text(()) if named else _name_by_keys(entry)) is None:
            self._report("invalid-value", entry, (), "This does not say which add-on it is for.", "Add `addonName`.")
        elif name in self.names:
            self._report("invalid-value", named or entry, (), f"{name} is configured twice.", "Keep one.")
        elif name in ADDONS:
            return ADDONS[name]
        elif (near := nearest(name, ADDONS)) and name.lower().startswith(("nvidia", "nodefeature", "node-feature")):
            self._report("invalid-value", named or entry, (), "OKE has no such add-on.", f"Did you mean `{near}`?")
        else:
            self._report("not-read", entry, (), f"The add-on {name[:40]} has no part in the GPU stack.", "", "info")
        return None

    def _pairs(self, addon: AddonFacts, listed: Source) -> dict[str, Source]:
        """Each argument's value by its key."""
        pairs: dict[str, Source] = {}
        complete = listed.tree is not UNKNOWN
        if complete and not isinstance(listed.tree, list | None):
            self._report("invalid-value", listed, addon.own, "Must be a list of maps with `key` and `value`.")
            complete = False
        for item in listed.items(()):
            if item.tree is UNKNOWN or item.at("key").tree is UNKNOWN:
                complete = False
            elif (key := item.text("key")) is None:
                self._report("invalid-value", item, addon.own, "Must be a map with `key` and `value`.")
            else:
                if key in pairs:
                    self._report("invalid-value", item, addon.own, f"`{key[:100]}` is given twice.", "Keep one.")
                pairs[key] = replace(item.at("value"), path=(key,), missing=0)
        if complete:
            return pairs
        return {key: replace(listed, tree=UNKNOWN, path=(key,)) for key in addon.arguments} | pairs

    def _add_argument(self, addon: AddonFacts, key: str, source: Source) -> None:
        argument = addon.arguments.get(key)
        at = argument.at if argument else (*addon.own, "arguments", key)
        value = text = _text(source.tree)
        if text is None:
            return
        if text is not UNKNOWN and not isinstance(source.tree, str):
            self._report("invalid-value", source, at, "OKE takes every value as a string.", "Put it in quotes.")
        if text is not UNKNOWN and (argument or key == "tolerations"):
            try:
                value = decoded(text, argument.encoding if argument else "json")
            except ValueError as error:
                self._report("invalid-value", source, at, str(error))
                value = UNKNOWN
        if key.lower().endswith("tolerations") and (better := corrected_tolerations(value)):
            message = (
                "Kubernetes refuses this toleration: `operator` and `effect` are capitalised, and Exists has no value."
            )
            self._report("invalid-value", source, at, message, f"Write {json.dumps(better, separators=(',', ':'))}")
            value = better
        self.sources[at] = [replace(source, tree=None)]
        if value is not None:
            put(self.tree, at, value if argument else text)

    def _report(
        self, rule: str, source: Source, at: Path, message: str, fix: str = "", severity: Severity = "error"
    ) -> None:
        self.findings.append(source.place(Finding(rule, severity, at, message, fix)))


def _text(value: Any) -> Any:
    """A value as the string that it should have been. None where it is empty."""
    if isinstance(value, Scalar | int | float):
        return as_scalar(value).text
    if isinstance(value, dict | list):
        return json.dumps(bare(value), default=repr)
    return value if value is UNKNOWN or value is None else str(value) or None


def _name_by_keys(entry: Source) -> str | None:
    """For a file that leaves the name to `--addon-name`."""
    keys = {item.text("key") for item in entry.items("configurations")}
    matches = sorted(((len(keys & addon.arguments.keys()), name) for name, addon in ADDONS.items()), reverse=True)
    return matches[0][1] if matches[0][0] > matches[1][0] else None
