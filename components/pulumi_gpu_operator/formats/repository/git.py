"""The questions that are put to Git. None of them changes the repository."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.formats.read.documents import MAX_BYTES

LINK, SUBMODULE = "120000", "160000"
_DEEPEN = "Fetch the history: `git fetch --unshallow`, `fetch-depth: 0` on GitHub, or `GIT_DEPTH: 0` on GitLab."


class Entry(NamedTuple):
    mode: str
    blob: str | None
    """Git's id of the content. None for a file that is read from the working tree."""


class Git:
    """The repository that holds the working directory."""

    def __init__(self) -> None:
        self.root = Path.cwd()
        top = self._run("rev-parse", "--show-toplevel")
        if top.returncode:
            raise _refused(f"There is no Git working tree here. Git says: {_complaint(top)}", "Run this in a checkout.")
        self.root = Path(os.fsdecode(top.stdout.removesuffix(b"\n"))).resolve()
        self._reader: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()

    def commit(self, revision: str) -> str:
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        commit = found.stdout.decode().strip()
        if found.returncode == 0 and commit.isalnum():
            return commit
        if self._output("rev-parse", "--is-shallow-repository").strip() == b"true":
            raise _refused(f"This clone is shallow, and does not have `{revision[:200]}`.", _DEEPEN)
        fix = "Fetch it, or give --base a tag, a commit or one of the branches that `git branch --all` lists."
        raise _refused(f"`{revision[:200]}` is not a commit of this repository.", fix)

    def is_in_history(self, commit: str) -> bool:
        return self._run("merge-base", "--is-ancestor", commit, "HEAD").returncode == 0

    def entries(self, commit: str) -> dict[str, Entry]:
        entries = {}
        for line in self._lines("ls-tree", "-r", "-z", commit):
            about, _, name = line.partition("\t")
            mode, _, blob = about.split()
            entries[name] = Entry(sys.intern(mode), blob)
        return entries

    def changed_since(self, commit: str) -> set[str]:
        """The names that differ in the working tree, with the new files that Git does not ignore."""
        edited = self._lines("diff", "--name-only", "--no-renames", "--ignore-submodules=dirty", "-z", commit, "--")
        untracked = self._lines("ls-files", "--others", "--exclude-standard", "-z")
        return {name.removesuffix("/") for name in (*edited, *untracked)}

    def submodule_diff(self, commit: str, name: str) -> bytes:
        """The lines that name the submodule's old commit and its new one."""
        diff = self._output("diff", "--submodule=short", "--ignore-submodules=dirty", commit, "--", f":(literal){name}")
        return b"\n".join(line for line in diff.splitlines() if b"Subproject commit" in line)

    def outside_sparse_checkout(self) -> dict[str, Entry]:
        """The files that belong to the working tree and are not on disk."""
        entries = {}
        for line in self._lines("ls-files", "-t", "--stage", "-z"):
            if line.startswith("S "):
                about, _, name = line.partition("\t")
                entries[name] = Entry(*about.split()[1:3])
        return entries

    def blob(self, blob: str) -> bytes:
        self._reader = self._reader or self._start_reader(subprocess.PIPE)
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        return _next_blob(self._reader.stdout)

    def blobs(self, blobs: Iterable[str]) -> Iterator[bytes]:
        """As `blob` for each, without waiting for Git in between."""
        with tempfile.TemporaryFile() as requests:
            requests.write("".join(f"{blob}\n" for blob in blobs).encode())
            requests.seek(0)
            with self._start_reader(requests, "--buffer") as reader:
                assert reader.stdout
                while reader.stdout.peek(1):  # type: ignore[attr-defined]
                    yield _next_blob(reader.stdout)
            if reader.returncode:
                raise _missing_content()

    def _start_reader(self, requests: int | IO[bytes], *options: str) -> subprocess.Popen[bytes]:
        command = ["git", "cat-file", "--batch", *options]
        return subprocess.Popen(command, cwd=self.root, stdin=requests, stdout=subprocess.PIPE)

    def _lines(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._output(*arguments)).split("\0")[:-1]

    def _output(self, *arguments: str) -> bytes:
        result = self._run(*arguments)
        if result.returncode:
            raise _refused(f"`git {arguments[0]}` failed: {_complaint(result)}")
        return result.stdout

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise _refused("There is no `git` on PATH.", "Install Git.") from None


def _next_blob(stream: IO[bytes]) -> bytes:
    """Stops one byte past the size limit."""
    header = stream.readline().split()
    if len(header) != 3:
        raise _missing_content()
    size = int(header[2])
    data = stream.read(min(size, MAX_BYTES + 1))
    left = size - len(data) + 1
    while left and (skipped := stream.read(min(left, MAX_BYTES))):
        left -= len(skipped)
    return data


def _missing_content() -> ConfigError:
    return _refused("This clone lacks the content of some files.", "Clone it again without `--filter`.")


def _complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return result.stderr.decode(errors="replace").strip().partition("\n")[0]


def _refused(message: str, fix: str = "") -> ConfigError:
    return refusal(Finding("unreadable-repository", "error", (), message, fix))
