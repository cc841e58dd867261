"""The files of a repository at one revision. Nothing outside it can be read, through a link or otherwise."""

import os
import posixpath
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from threading import Lock

from pulumi_gpu_operator.formats.read.installs import Files
from pulumi_gpu_operator.formats.read.installs.files import folder_of, joined

from .git import LINK, SUBMODULE, Entry, Git

_MAX_LINKS = 40
_FILE = "100644"
# Installs are read in threads, which share one Git process.
_ONE_AT_A_TIME = Lock()


class Snapshot(Files):
    def __init__(self, git: Git, entries: dict[str, Entry]) -> None:
        super().__init__(git.root)
        self.git, self.entries = git, entries
        self.links = {name: self._target(name) for name, entry in entries.items() if entry.mode == LINK}

    def working_tree(self, changed: Iterable[str]) -> "Snapshot":
        """This revision with the changed files as they are on disk."""
        entries, not_on_disk = dict(self.entries), self.git.outside_sparse_checkout()
        for name in changed:
            entries.pop(name, None)
            if entry := _on_disk(self.root / name) or not_on_disk.get(name):
                entries[name] = entry
        return Snapshot(self.git, entries)

    def read(self, name: str) -> bytes | None:
        real = self.resolve(name)
        entry = self.entries.get(real or "")
        if real is None or entry is None or entry.mode == SUBMODULE:
            return None
        if entry.blob is None:
            return super().read(real)
        with _ONE_AT_A_TIME:
            return self.git.blob(entry.blob)

    def read_all(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        stored = {}
        for name in names:
            entry = self.entries[name]
            if entry.blob and entry.mode not in (LINK, SUBMODULE):
                stored[name] = entry.blob
            elif (data := self.read(name)) is not None:
                yield name, data
        yield from zip(stored, self.git.blobs(stored.values()), strict=True)

    def is_submodule(self, name: str) -> bool:
        return name in self.entries and self.entries[name].mode == SUBMODULE

    def names_in(self, folder: str) -> list[str]:
        return sorted(joined(folder, name) for name in self.folders.get(self.resolve(folder) or "", ()))

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The last part of each name, by its folder."""
        folders: dict[str, list[str]] = defaultdict(list)
        for name in self.entries:
            while name != ".":
                folder, _, last = name.rpartition("/")
                name = folder or "."
                is_listed = name in folders
                folders[name].append(sys.intern(last))
                if is_listed:
                    break
        return dict(folders)

    def resolve(self, name: str) -> str | None:
        """The name without links. None where it leads out of the repository."""
        return self.route(name)[-1]

    def route(self, name: str) -> list[str | None]:
        """The links on the way to a name, and then where they lead."""
        passed: list[str | None] = []
        name = posixpath.normpath(name)
        while len(passed) < _MAX_LINKS and name.partition("/")[0] not in ("", ".."):
            links = [each for each in (name, *folders_above(name)) if each in self.links] if self.links else []
            if not links:
                return [*passed, name]
            link = links[-1]
            passed.append(link)
            name = joined(folder_of(link), self.links[link] + name.removeprefix(link))
        return [*passed, None]

    def _target(self, link: str) -> str:
        blob = self.entries[link].blob
        return os.fsdecode(self.git.blob(blob) if blob else (self.root / link).readlink())


class Watched(Files):
    """Remembers what a reader has asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.root, self.snapshot = snapshot.root, snapshot
        self.asked: set[str] = set()
        self.listed: set[str] = set()

    def read(self, name: str) -> bytes | None:
        self.asked.update(filter(None, self.snapshot.route(name)))
        # Whatever is in a submodule changes with it.
        self.asked.update(each for each in folders_above(name) if each in self.snapshot.entries)
        return self.snapshot.read(name)

    def names_in(self, folder: str) -> list[str]:
        self.listed.add(folder)
        return self.snapshot.names_in(folder)


def folders_above(name: str) -> Iterator[str]:
    """The nearest first, and the root last."""
    while "/" in name:
        name = name.rpartition("/")[0]
        yield name
    yield "."


def is_within(name: str, paths: Iterable[str]) -> bool:
    return not {name, *folders_above(name)}.isdisjoint(paths)


def _on_disk(path: Path) -> Entry | None:
    # Git takes a file below a link for deleted.
    if path.parent.resolve() != path.parent:
        return None
    if path.is_symlink():
        return Entry(LINK, None)
    if path.is_file():
        return Entry(_FILE, None)
    is_submodule = path.is_dir() and ((path / ".git").exists() or not any(path.iterdir()))
    return Entry(SUBMODULE, None) if is_submodule else None
