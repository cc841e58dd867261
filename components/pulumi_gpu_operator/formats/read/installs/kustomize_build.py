"""Runs Kustomize on a copy of the local files, and finds where each part of its output was written."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import Items, Map, Source

from .kustomize_tree import Kustomization
from .references import is_kustomization

_SECONDS = 60
_EMPTY_SCHEMA_FILE = "gpuop-empty-schema.json"
_BUILT_IN_KINDS_WITHOUT_LISTS = ("Namespace", "ConfigMap", "Secret")


class BuildFailed(Exception):
    """Its text says why, and quotes nothing from the files."""


def build(root: Kustomization) -> list[Source]:
    if shutil.which("kustomize"):
        command = ["kustomize", "build"]
    elif shutil.which("kubectl"):
        command = ["kubectl", "kustomize"]
    else:
        raise BuildFailed("Neither kustomize nor kubectl is on PATH")
    with tempfile.TemporaryDirectory() as scratch:

        def copy_of(name: str | None) -> Path:
            return Path(scratch, os.path.normpath(Path(name or "").absolute()).lstrip("/"))

        copies = {copy_of(name): data for name, data in root.all_contents().items() if data is not None}
        for node in root.walk():
            path = copy_of(node.source.file)
            safe = {key: value for key, value in node.safe.items() if value != []}
            # Kustomize refuses an empty file, which leaving things out may have made of this one.
            safe.setdefault("generatorOptions", {})
            if node is root and not _needs_kubernetes_schema(root):
                # Kustomize spends two thirds of a run on loading its own.
                safe["openapi"] = {"path": _EMPTY_SCHEMA_FILE}
                copies[path.with_name(_EMPTY_SCHEMA_FILE)] = b'{"definitions": {}}'
            text = dump_yaml(safe)
            copies[path if is_kustomization(path.name) else path.with_name("kustomization.yaml")] = text.encode()
        for path, data in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        # Flux and many Argo CD setups allow files above the kustomization, and the copy holds only the repository's.
        command += [str(copy_of(root.source.file).parent), "--load-restrictor=LoadRestrictionsNone"]
        try:
            result = subprocess.run(command, capture_output=True, timeout=_SECONDS, stdin=subprocess.DEVNULL)
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"Kustomize took more than {_SECONDS} seconds") from None
    if result.returncode:
        raise BuildFailed("Kustomize fails on its local files")
    # One at a time, as a whole cluster's objects may be past the limits for one file.
    built = [each for text in result.stdout.split(b"\n---\n") for each in parse(text, root.source.file)]
    written = _written(root)
    return [_located(each, written.get(each.text("kind"), []), root.source) for each in built]


def _needs_kubernetes_schema(root: Kustomization) -> bool:
    """That schema says how a patch merges the lists of Kubernetes' own kinds. It knows no custom resource."""
    files = [node.documents(name) for node in root.walk() for name in node.resources]
    # A file that gives no documents here may be past our limits, and hold anything.
    return not all(files) or any(_has_merged_lists(source) for documents in files for source in documents)


def _has_merged_lists(source: Source) -> bool:
    kind, group = source.text("kind") or "", (source.text("apiVersion") or "").rpartition("/")[0]
    is_custom = "." in group and not group.endswith(".k8s.io") and not kind.endswith("List")
    return not is_custom and kind not in _BUILT_IN_KINDS_WITHOUT_LISTS


def _written(root: Kustomization) -> dict[str | None, list[tuple[str, Source]]]:
    """The resources and patches of each kind, the weakest first, each with the name that it is for."""
    found: dict[str | None, list[tuple[str, Source]]] = {}
    for node in root.walk():
        for source in node.objects():
            found.setdefault(source.text("kind"), []).append((source.text("metadata.name") or "", source))
        for entry, patch in node.patches():
            kind = entry.text("target.kind") or patch.text("kind")
            name = entry.text("target.name") if entry.at("target").tree else patch.text("metadata.name")
            sources = [_as_object(operation) for operation in patch.items(())] or [patch]
            found.setdefault(kind, []).extend((name or "", source) for source in sources)
    return found


def _as_object(operation: Source) -> Source:
    """An operation of a JSON patch, as the part of the object that it writes."""
    tree = operation.at("value").tree
    for step in reversed((operation.text("path") or "").split("/")[1:]):
        tree = [tree] if step.isdecimal() or step == "-" else {step.replace("~1", "/").replace("~0", "~"): tree}
    return Source(tree, operation.file, operation.line)


def _located(built: Source, written: list[tuple[str, Source]], kustomization: Source) -> Source:
    # The name may have gained a prefix, a suffix or a hash.
    candidates = [source for name, source in written if name in (built.text("metadata.name") or "")]
    home = candidates[0] if candidates else kustomization
    return Source(_with_places(built.tree, candidates, home), home.file, home.line)


def _with_places(tree: Any, candidates: list[Source], parent: Source) -> Any:
    """A copy in which each key has the file and line of the last candidate that gives it its value."""
    if isinstance(tree, dict):
        result = Map()
        result.lines, result.files = {}, {}
        for key, value in tree.items():
            at_key = (candidate.at((key,)) for candidate in candidates)
            holders = [found for found in at_key if not found.missing]
            place = _writer(value, holders, parent)
            result[key] = _with_places(value, holders, place)
            result.lines[key], result.files[key] = place.line or 1, place.file
        return result
    if isinstance(tree, list):
        items = Items()
        items.lines, items.files = [], {}
        written = [item for each in candidates for item in each.items(())]
        for index, value in enumerate(tree):
            holders = [item for item in written if item.tree == value] if len(written) < 200 else []
            place = _writer(value, holders, parent)
            items.append(_with_places(value, holders, place))
            items.lines.append(place.line or 1)
            items.files[index] = place.file
        return items
    if not isinstance(tree, str):
        return tree
    # The written text knows its own lines, where it is an embedded file.
    is_as_written = parent.tree == tree.removeprefix("\ufeff")
    return parent.tree if is_as_written else str(tree)


def _writer(value: Any, holders: list[Source], parent: Source) -> Source:
    same = [holder for holder in holders if holder.tree == value]
    return (same or holders or [Source(None, parent.file, parent.line)])[-1]
