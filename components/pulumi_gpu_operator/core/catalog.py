"""A product's releases: those that this library ships, and those that the user has added to their project."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from .findings import ConfigError, Finding, refusal
from .release import Release, closest_version, numbers
from .release_file import check_added, release_from
from .tree import Tree, merge

ADDED_FOLDER = "gpuop-releases"
ADDED_FOLDER_VARIABLE = "GPUOP_RELEASES"
_VERSION = re.compile(r"v\d+\.\d+\.\d+([-+][\w.+-]*)?")


def with_v(version: str) -> str:
    return "v" + version.removeprefix("v")


def is_version(text: str) -> bool:
    """Whether it names one release. Only such text becomes part of a file's name."""
    return len(text) < 100 and bool(_VERSION.fullmatch(with_v(text)))


def added_folder() -> Path | None:
    """The project's folder of added releases: in the working directory, or above it within the repository."""
    if chosen := os.environ.get(ADDED_FOLDER_VARIABLE):
        return Path(chosen)
    here = Path.cwd()
    for folder in (here, *here.parents):
        # A release grants permissions and picks images, so another user's folder, such as /tmp, must not supply one.
        if folder.stat().st_uid != here.stat().st_uid:
            break
        if (folder / ADDED_FOLDER).is_dir():
            return folder / ADDED_FOLDER
        if (folder / ".git").exists():
            break
    return None


class Catalog(NamedTuple):
    name: str
    """The chart's name, which starts the names of added files."""
    folder: Path
    """Holds a file for each shipped release."""
    option: str = "--release"
    """The command's option that names one."""
    add_command: str = "gpuop release add"

    def shipped_versions(self) -> tuple[str, ...]:
        """Oldest first."""
        return _versions_in(self.folder)

    def versions(self) -> list[str]:
        """The shipped and the added, oldest first."""
        folder = added_folder()
        files = folder.glob(self.file_name("v*")) if folder else ()
        added = [file.stem.removeprefix(f"{self.name}-") for file in files]
        return sorted({*self.shipped_versions(), *filter(is_version, added)}, key=lambda each: (numbers(each), each))

    def file_name(self, version: str) -> str:
        return f"{self.name}-{version}.yaml"

    def find(self, version: str) -> Release | None:
        """Exactly that release, if it is shipped or added."""
        version = with_v(version)
        if version in self.shipped_versions():
            return _shipped(self, version)
        folder = added_folder()
        if folder and is_version(version) and (folder / self.file_name(version)).is_file():
            return self._added(folder / self.file_name(version), version)
        return None

    def release(self, version: str) -> Release:
        """Exactly that release. Raises ConfigError where there is none."""
        if found := self.find(version):
            return found
        raise refusal(self.unknown(version))

    def release_or_stand_in(self, version: str) -> Release:
        """For work that can go on without the release's own defaults. The caller must heed `borrowed_from`."""
        if found := self.find(version):
            return found
        closest = closest_version(self.shipped_versions(), version)
        return replace(_shipped(self, closest), version=with_v(version), is_shipped=False, borrowed_from=closest)

    def unknown(self, version: str) -> Finding:
        """Says that there is no such release, and how to add it."""
        version, shipped = with_v(version) if is_version(version) else version[:100], self.shipped_versions()
        message = f"This library ships {shipped[0]} to {shipped[-1]}, and {version} is neither shipped nor added."
        if not is_version(version):
            fix = f"Name one release in full, such as {shipped[-1]}."
        elif numbers(version) < numbers(shipped[0]):
            fix = f"A release before {shipped[0]} cannot be added: upgrade to that one first."
        else:
            fix = f"Run `{self.add_command} {version}` in your project, and commit the file that it writes."
        return Finding("unknown-release", "error", ("version",), message, fix)

    def shipped_facts(self, version: str) -> Tree:
        """A shipped file's content, laid over that of the files that it is based on."""
        return self.whole(yaml.load((self.folder / f"{version}.yaml").read_bytes(), yaml.CSafeLoader))

    def whole(self, content: Tree) -> Tree:
        """A file's content, laid over that of the shipped release that it is based on."""
        if "basedOn" not in content:
            return content
        # A null among the changes to the CRDs removes a field from the model's, so it must stay.
        return {**merge(self.shipped_facts(content["basedOn"]), content), "crds": content.get("crds", {})}

    def _added(self, file: Path, version: str) -> Release:
        try:
            content = yaml.load(file.read_bytes(), yaml.CSafeLoader)
            check_added(content, version, self.shipped_versions())
        except OSError as error:
            raise self._unreadable(file, version, f"Cannot be read: {error.strerror}.") from None
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            raise self._unreadable(file, version, "Is not YAML.", mark.line + 1 if mark else None) from None
        except ValueError as error:
            raise self._unreadable(file, version, str(error)) from None
        return release_from(self.whole(content), is_shipped=False)

    def _unreadable(self, file: Path, version: str, message: str, line: int | None = None) -> ConfigError:
        fix = f"Write it again with `{self.add_command} {version} --force`."
        return refusal(Finding("unreadable-release", "error", (), message, fix, file=str(file), line=line))


@cache
def _versions_in(folder: Path) -> tuple[str, ...]:
    return tuple(sorted((file.stem for file in folder.glob("v*.yaml")), key=numbers))


@cache
def _shipped(catalog: Catalog, version: str) -> Release:
    return release_from(catalog.shipped_facts(version), is_shipped=True)
