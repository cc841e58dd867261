"""One quick pass over a repository, which notes the files that are worth reading and how they lead to each other."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pulumi_gpu_operator.core.catalog import ADDED_FOLDER
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import scalars_in
from pulumi_gpu_operator.formats.read.documents import parse, unlisted
from pulumi_gpu_operator.formats.read.installs import may_define
from pulumi_gpu_operator.formats.read.installs.files import folder_of, joined
from pulumi_gpu_operator.formats.read.installs.objects import may_hold_install
from pulumi_gpu_operator.formats.read.installs.references import KUSTOMIZATIONS, is_kustomization
from pulumi_gpu_operator.formats.read.source import Source

from .charts import CHARTS
from .snapshot import Snapshot, folders_above, is_within

SETTINGS_FILE = ".gpuop.yaml"
YAML = (".yaml", ".yml", ".json")
_CODE = (".tf", ".hcl", ".sh", ".py", ".ts", ".go", ".cue", ".nix", ".jsonnet", ".libsonnet", ".mk", "akefile")
_TEMPLATES = (".gotmpl", ".j2", ".jinja", ".tpl", ".tmpl", ".tftpl", ".template")
_SEARCHED = (*YAML, *_CODE, *_TEMPLATES, *KUSTOMIZATIONS)
_SYNCS_FOLDER = re.compile(rb"kustomize\.toolkit\.fluxcd\.io/|argoproj\.io/")
_PATH_KEY = re.compile(rb"""\bpath["']?: *["']?([^\s"',}]+)""")


@dataclass(frozen=True, slots=True)
class FileNotes:
    names_charts: tuple[str, ...] = ()
    may_be_values_of: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    """Whatever in a kustomization could be a path."""
    syncs: tuple[str, ...] = ()
    """The folders that Flux or Argo CD is told to apply."""
    may_refer_to_chart: bool = False
    """Whether it may install a chart that only another file names."""


class Survey:
    def __init__(self, files: Snapshot, notes: dict[str, FileNotes]) -> None:
        self.files, self.notes = files, notes

    @classmethod
    def of(cls, files: Snapshot, ignored: Collection[str]) -> "Survey":
        return cls(files, _notes_on(files, files.entries, ignored))

    def after(self, files: Snapshot, changed: Collection[str], ignored: Collection[str]) -> "Survey":
        """The survey of a later revision."""
        stale = {*changed, *files.links, *self.files.links}
        kept = {name: notes for name, notes in self.notes.items() if name not in stale}
        return Survey(files, kept | _notes_on(files, stale & files.entries.keys(), ignored))

    def documents(self, name: str) -> list[Source]:
        """None of a file that is missing or is not YAML."""
        if not (name.endswith(YAML) or is_kustomization(name)):
            return []
        return _documents(name, self.files.read(name) or b"")

    def including(self, names: Iterable[str]) -> set[str]:
        """These files, and the kustomizations that include them however indirectly."""
        found: set[str] = set()
        waiting = list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self.included_by.get(name, ())
        return found

    def leading_to(self, name: str) -> dict[str, list[str]]:
        """A file and all that include or sync it, however indirectly. Each comes with those that do so directly."""
        found: dict[str, list[str]] = {}
        waiting = [name]
        while waiting:
            if (name := waiting.pop()) not in found:
                found[name] = [*self.included_by.get(name, ()), *self.syncing(name)]
                waiting += found[name]
        return found

    def syncing(self, name: str) -> list[str]:
        """The files that apply a folder above this one, with no other kustomization in between to choose."""
        found: list[str] = []
        for folder in folders_above(name):
            if self._kustomization_in(folder) not in (None, name):
                break
            found += self._synced_by.get(folder, ())
        return found

    @cached_property
    def included_by(self) -> dict[str, list[str]]:
        parents = defaultdict(list)
        for name, children in self.includes.items():
            for child in children:
                parents[child].append(name)
        return parents

    @cached_property
    def includes(self) -> dict[str, list[str]]:
        """The files and kustomizations that each kustomization names."""
        children = defaultdict(list)
        for name, notes in self.notes.items():
            for path in filter(None, map(self.files.resolve, notes.includes)):
                child = path if path in self.files.entries else self._kustomization_in(path)
                if child and child != name:
                    children[name].append(child)
        return children

    @cached_property
    def _synced_by(self) -> dict[str, list[str]]:
        wanted = [(name, path) for name, notes in self.notes.items() for path in notes.syncs]
        syncers = defaultdict(list)
        for name, path in (*wanted, *((link, link) for link in self.files.links)):
            folder = self.files.resolve(path)
            # Flux syncs the folder that holds its own files, and a path of `.` is often another repository's.
            if folder in self.files.folders and not is_within(name, [folder]):
                syncers[folder].append(name)
        return syncers

    def _kustomization_in(self, folder: str) -> str | None:
        prefix = "" if folder == "." else f"{folder}/"
        return next((prefix + name for name in KUSTOMIZATIONS if prefix + name in self.files.entries), None)


def is_ours(name: str) -> bool:
    """Whether the file is for `gpuop` itself."""
    return name == SETTINGS_FILE or folder_of(name).rpartition("/")[2] == ADDED_FOLDER


def _notes_on(files: Snapshot, names: Iterable[str], ignored: Collection[str]) -> dict[str, FileNotes]:
    searched = (name for name in names if name.endswith(_SEARCHED) and not is_ours(name))
    wanted = (name for name in searched if not (ignored and is_within(name, ignored)))
    noted = ((name, _notes(name, data)) for name, data in files.read_all(wanted))
    nothing = FileNotes()
    return {name: notes for name, notes in noted if notes != nothing}


def _notes(name: str, data: bytes) -> FileNotes:
    named = tuple(chart.name for chart in CHARTS if may_hold_install(chart.name, data))
    if is_kustomization(name):
        texts = [text for each in _documents(name, data) for _, text in scalars_in(each.tree) if isinstance(text, str)]
        # A generator's file may be given as KEY=PATH.
        includes = {joined(folder_of(name), text.rpartition("=")[2]) for text in texts if len(text) < 1000}
        return FileNotes(named, includes=tuple(includes), syncs=_synced_folders(data))
    if not name.endswith(YAML):
        return FileNotes(named)
    values_of = tuple(chart.name for chart in CHARTS if chart.may_be_values(name, data))
    return FileNotes(named, values_of, syncs=_synced_folders(data), may_refer_to_chart=may_define(name, data))


def _synced_folders(data: bytes) -> tuple[str, ...]:
    paths = _PATH_KEY.findall(data) if _SYNCS_FOLDER.search(data) else []
    return tuple({path.decode(errors="replace").lstrip("/") for path in paths})


def _documents(name: str, data: bytes) -> list[Source]:
    with suppress(ConfigError):
        return list(unlisted(parse(data, name)))
    return []
