"""The files that a reader may follow references into."""

import posixpath
from contextlib import suppress
from pathlib import Path

from pulumi_gpu_operator.formats.read.documents import MAX_BYTES


class Files:
    """A repository on disk, with names relative to its root. To read another store, override `read` and `names_in`."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()

    def read(self, name: str) -> bytes | None:
        """None where there is no such file in the repository. It stops one byte past the size limit."""
        with suppress(OSError, ValueError, RuntimeError):
            path = self._path(name).resolve()
            if path.is_relative_to(self.root) and path.is_file():
                with path.open("rb") as file:
                    return file.read(MAX_BYTES + 1)
        return None

    def names_in(self, folder: str) -> list[str]:
        """The names of what is directly in a folder, each starting with that folder."""
        with suppress(OSError, ValueError, RuntimeError):
            path = self._path(folder).resolve()
            if path.is_relative_to(self.root):
                return sorted(joined(folder, entry.name) for entry in path.iterdir())
        return []

    def roots(self, name: str) -> list[str]:
        """The folders that could be the root of this file's repository."""
        return ["."]

    def _path(self, name: str) -> Path:
        return self.root / name


class FilesAround(Files):
    """The surroundings of a file on the command line, with names relative to the working directory.

    They end at its Git repository, or else at the working directory, or else at its own folder.
    """

    def __init__(self, name: str) -> None:
        folder = Path(name).resolve().parent
        repository = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
        super().__init__(repository or (Path.cwd() if folder.is_relative_to(Path.cwd()) else folder))

    def roots(self, name: str) -> list[str]:
        # The file may be in an unpacked copy of the repository, such as old/ beside new/.
        folder = folder_of(name)
        resolved = Path(folder).resolve()
        depth = len(resolved.relative_to(self.root).parts) if resolved.is_relative_to(self.root) else 0
        return [joined(folder, "../" * steps) for steps in range(depth + 1)]

    def _path(self, name: str) -> Path:
        return Path(name)


class NoFiles(Files):
    """For objects that come from standard input or from a Pulumi program."""

    def __init__(self) -> None:
        super().__init__(".")

    def read(self, name: str) -> None:
        return None

    def names_in(self, folder: str) -> list[str]:
        return []


def joined(folder: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(folder, reference))


def folder_of(name: str | None) -> str:
    return posixpath.dirname(name or "") or "."
