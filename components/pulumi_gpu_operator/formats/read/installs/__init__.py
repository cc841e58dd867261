"""Finds a chart's installs in other tools' files. Each tool has one reader, which loads only when it is needed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import chain
from types import ModuleType

from pulumi_gpu_operator.formats.read.documents import parse, unlisted
from pulumi_gpu_operator.formats.read.source import Source

from .files import Files
from .go_templates import masked
from .install import Context, Install
from .objects import installs_among, may_hold_install
from .references import is_kustomization

__all__ = ["GPU_OPERATOR", "NETWORK_OPERATOR", "Files", "Install", "installs_in", "may_define"]

GPU_OPERATOR, NETWORK_OPERATOR = "gpu-operator", "network-operator"
_SUFFIXES = (".yaml", ".yml", ".json", ".tf", ".gotmpl")
_HELMFILE = re.compile(r"(^|/)helmfile[^/]*(\.d/[^/]*)?$|\.gotmpl$")
_LOCAL_CHART = re.compile(rb"""chart *[:=] *["']?(\.|\$\{path)""")
_FLEET = re.compile(r"(^|/)fleet\.ya?ml$")
_OWN_FORMAT = re.compile(r"(^|/)(kustomization|fleet|helmfile|Chart)\.ya?ml(\.gotmpl)?$")
_FLEET_KEYS = {"helm", "defaultNamespace", "targetCustomizations", "kustomize", "dependsOn"}
_ADDON_KEYS = {"addonName", "addon-name", "addon_name", "configurations", "lifecycle-state"}


def may_define(name: str, data: bytes, chart: str = GPU_OPERATOR) -> bool:
    """A quick test that parses nothing. A file passes too where only what it refers to could name the chart."""
    if is_kustomization(name):
        return True
    if not name.endswith(_SUFFIXES):
        return False
    refers_to_chart = b"chartRef" in data or (b"valueFiles" in data and b"path:" in data) or _LOCAL_CHART.search(data)
    return bool(refers_to_chart or _FLEET.search(name)) or may_hold_install(chart, data)


def installs_in(files: Files, name: str, chart: str = GPU_OPERATOR, others: Sequence[Source] = ()) -> list[Install]:
    """The installs that a file defines. Bare values define none. `others` are objects that references may name."""
    data = files.read(name)
    if data is None or not may_define(name, data, chart):
        return []
    context = Context(chart, files, others)
    installs, documents = read_file(context, name, data)
    return with_own_names([*(installs or ()), *installs_among(context, documents)])


def read_file(context: Context, name: str, data: bytes) -> tuple[Iterable[Install] | None, list[Source]]:
    """The installs in a tool's own format, which are read lazily, or None. Then the documents in no such format."""
    if name.endswith(".tf"):
        return _reader("terraform").read(context, name, data), []
    if "templates" in name.split("/")[-4:-1] and b"{{" in data:
        return _reader("chart_template").read(context, name, data), []
    if _HELMFILE.search(name):
        helmfile = _reader("helmfile")
        parts = parse(masked(data), name)
        if any(not part.at("releases").missing for part in parts):
            return chain.from_iterable(helmfile.read(context, part, data) for part in parts), []
    if _OWN_FORMAT.search(name) and not parse(data, name):
        return [], []
    readers, documents = [], []
    for document in unlisted(parse(data, name)):
        if tool := _tool_of(document):
            readers.append(_reader(tool).read(context, document))
        else:
            documents.append(document)
    return (chain.from_iterable(readers) if readers else None), documents


def _reader(tool: str) -> ModuleType:
    return import_module(f".{tool}", __package__)


def _tool_of(document: Source) -> str | None:
    keys = {key for key, _ in document.entries(())}
    name, api = document.file or "", document.text("apiVersion") or ""
    # Flux has a Kustomization too, with a `spec`.
    if api.startswith("kustomize.config.") or "helmCharts" in keys or (is_kustomization(name) and "spec" not in keys):
        return "kustomize"
    if "kind" in keys:
        return None
    if api in ("v1", "v2") and "name" in keys:
        return "umbrella"
    if document.items("releases"):
        return "helmfile"
    if document.text("helm.chart") or document.text("helm.repo") or (_FLEET.search(name) and keys & _FLEET_KEYS):
        return "fleet"
    if document.items(()) and not any(map(_is_addon, document.items(()))):
        return "ansible"
    return None


def _is_addon(item: Source) -> bool:
    """OKE's add-ons come as a list too."""
    return not isinstance(item.tree, dict) or bool(item.tree.keys() & _ADDON_KEYS)


def with_own_names(installs: Iterable[Install]) -> list[Install]:
    """Numbers the installs that share a chart, a file and a name."""
    seen: Counter[tuple[str, str]] = Counter()
    named = []
    for install in installs:
        seen[install.chart, install.identity] += 1
        count = seen[install.chart, install.identity]
        named.append(install if count == 1 else replace(install, name=f"{install.name}#{count}"))
    return named
