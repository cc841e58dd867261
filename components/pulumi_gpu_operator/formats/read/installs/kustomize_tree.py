"""A kustomization with every local file that it needs, and without what would fetch or run anything."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, pick
from pulumi_gpu_operator.formats.read.documents import decode, embedded, parse
from pulumi_gpu_operator.formats.read.source import Block, Map, Source, bare

from .files import Files, folder_of, joined
from .references import KUSTOMIZATIONS

_MAX_KUSTOMIZATIONS = 2000
_MAX_NESTING = 50
# Only listed fields reach the program: any other might name a URL or a plugin.
_PLAIN_FIELDS = (
    *("apiVersion", "kind", "namespace", "namePrefix", "nameSuffix", "commonLabels", "labels", "commonAnnotations"),
    *("images", "replicas", "vars", "generatorOptions"),
)
_RESOURCE_FIELDS = ("resources", "bases", "components")
PATCH_FIELDS = ("patchesStrategicMerge", "patches", "patchesJson6902")
_FILE_FIELDS = (*PATCH_FIELDS, "replacements", "configurations", "configMapGenerator")
_HARMLESS_FIELDS = ("metadata", "sortOptions", "buildMetadata", "secretGenerator", "validators", "helmGlobals")
_KNOWN_FIELDS = {*_PLAIN_FIELDS, *_RESOURCE_FIELDS, *_FILE_FIELDS, *_HARMLESS_FIELDS, "helmCharts"}
# Kustomize takes some of these for a Git address even where a folder has the name.
_REMOTE = re.compile(r"[:@?]|^/|^github\.com|\.git(/|$)", re.IGNORECASE)


@dataclass
class Kustomization:
    source: Source
    safe: Tree = field(default_factory=dict)
    """Its fields that Kustomize may be given."""
    left_out: list[Source] = field(default_factory=list)
    children: list["Kustomization"] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    contents: dict[str, bytes | None] = field(default_factory=dict)
    """Its own file and those that it names. None for one that is missing."""

    def walk(self) -> list["Kustomization"]:
        """Each once, bases first."""
        found: dict[int, Kustomization] = {}

        def visit(node: Kustomization) -> None:
            if id(node) not in found:
                for child in node.children:
                    visit(child)
                found[id(node)] = node

        visit(self)
        return list(found.values())

    def all_contents(self) -> dict[str, bytes | None]:
        return {name: data for node in self.walk() for name, data in node.contents.items()}

    def objects(self) -> Iterator[Source]:
        """Its own resources and generated ConfigMaps, as they are written."""
        for name in self.resources:
            yield from self.documents(name)
        yield from generated_config_maps(self.source, self.contents.get)

    def patches(self) -> Iterator[tuple[Source, Source]]:
        """Each entry with each of its documents."""
        for key in PATCH_FIELDS:
            for entry in self.source.items(key):
                if path := _patch_path(entry):
                    documents = self.documents(joined(folder_of(self.source.file), path))
                else:
                    inline = entry if isinstance(entry.tree, str) else entry.at("patch")
                    documents = embedded(inline) if isinstance(inline.tree, str) else []
                yield from ((entry, document) for document in documents)

    def documents(self, name: str) -> list[Source]:
        # Kustomize itself says whether a file is broken.
        with suppress(ConfigError):
            return parse(self.contents.get(name) or b"", name)
        return []


def load(files: Files, source: Source) -> Kustomization:
    return _Loader(files).load(source, ())


@dataclass
class _Loader:
    files: Files
    loaded: dict[str, Kustomization] = field(default_factory=dict)

    def load(self, source: Source, above: tuple[str, ...]) -> Kustomization:
        name = source.file or ""
        if name in above or len(above) > _MAX_NESTING or len(self.loaded) > _MAX_KUSTOMIZATIONS:
            raise source.unreadable("Includes itself, or is past the limit of 2,000 kustomizations or 50 levels.")
        if not isinstance(source.tree, dict):
            raise source.unreadable("Must be a map.")
        node = Kustomization(source, bare(pick(source.tree, _PLAIN_FIELDS)), contents={name: self.files.read(name)})
        node.left_out += [entry for key, entry in source.entries(()) if key not in _KNOWN_FIELDS and entry.tree]
        for key in (*_RESOURCE_FIELDS, *_FILE_FIELDS):
            node.safe[key] = []
            for entry in source.items(key):
                if key in _RESOURCE_FIELDS:
                    is_local = self._add_resource(node, entry, (*above, name))
                else:
                    found = [self._add_file(node, path) for path in _paths_in(key, entry)]
                    is_local = all(found)
                if is_local:
                    node.safe[key].append(_vetted(entry))
                else:
                    node.left_out.append(entry)
        for chart in source.items("helmCharts"):
            for file in (chart.at("valuesFile"), *chart.items("additionalValuesFiles")):
                self._add_file(node, file.text(()) or "")
        self.loaded[name] = node
        return node

    def _add_file(self, node: Kustomization, path: str) -> bool:
        if not _is_local(node, path):
            return False
        name = joined(folder_of(node.source.file), path)
        node.contents[name] = self.files.read(name)
        return node.contents[name] is not None

    def _add_resource(self, node: Kustomization, entry: Source, above: tuple[str, ...]) -> bool:
        path = entry.text(()) or ""
        target = joined(folder_of(node.source.file), path)
        if self._add_file(node, path):
            node.resources.append(target)
            return True
        if not _is_local(node, path):
            return False
        for name in (joined(target, each) for each in KUSTOMIZATIONS):
            if name in self.loaded:
                node.children.append(self.loaded[name])
                return True
            if (data := self.files.read(name)) is not None:
                node.children.append(self.load(next(iter(parse(data, name)), Source({}, name)), above))
                return True
        return False


def _is_local(node: Kustomization, path: str) -> bool:
    # One that climbs past the top of the file system would lead out of the copy that Kustomize is run on.
    depth = os.path.normpath(Path(node.source.file or "").absolute()).count("/") - 1
    return bool(path) and not _REMOTE.search(path) and path.split("/").count("..") <= depth


# Go matches JSON keys in any letter case, so `Path` would name a file that was never vetted.
_ENTRY_KEYS = (
    *("path", "patch", "target", "options", "source", "sourceValue", "targets"),
    *("name", "namespace", "behavior", "files", "literals", "envs", "env"),
)


def _vetted(entry: Source) -> object:
    return bare(pick(entry.tree, _ENTRY_KEYS) if isinstance(entry.tree, dict) else entry.tree)


def _paths_in(key: str, entry: Source) -> list[str]:
    if key == "configMapGenerator":
        named = (*entry.items("files"), *entry.items("envs"), entry.at("env"))
        return [text.split("=", 1)[-1] for each in named if (text := each.text(()))]
    path = _patch_path(entry)
    return [path] if path else []


def _patch_path(entry: Source) -> str | None:
    """`patchesStrategicMerge` takes a path or the patch itself."""
    text = entry.text("path") or entry.text(())
    is_inline = isinstance(entry.tree, str) and "\n" in entry.tree and not re.match(r"\s*\w+://", entry.tree)
    return None if is_inline else text


def generated_config_maps(kustomization: Source, read: Callable[[str], bytes | None]) -> Iterator[Source]:
    """The ConfigMaps that `configMapGenerator` makes of files and literals, under their names without a hash."""
    for generator in kustomization.items("configMapGenerator"):
        data = Map()
        data.lines, data.files = {}, {}
        for entry in generator.items("files"):
            key, _, path = (entry.text(()) or "").rpartition("=")
            key, name = key or path.rpartition("/")[2], joined(folder_of(kustomization.file), path)
            if (content := read(name)) is not None:
                with suppress(ConfigError):
                    data[key], data.lines[key], data.files[key] = Block.starting_at(decode(content, name), 1), 1, name
        for entry in generator.items("literals"):
            key, _, text = (entry.text(()) or "").partition("=")
            data[key], data.lines[key] = text, entry.line or 1
        tree = {"kind": "ConfigMap", "metadata": {"name": generator.text("name")}, "data": data}
        yield Source(tree, generator.file, generator.line)
