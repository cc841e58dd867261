import json
import os
import subprocess
from textwrap import dedent

import pytest
import yaml
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop


class Repository:
    def __init__(self, root):
        self.root = root
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True).strip()

    def write(self, files):
        """A file is text, bytes, a tree, or None to delete it."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(dedent(content) if isinstance(content, str) else yaml.safe_dump(content))

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")

    def run(self, *arguments, base="HEAD"):
        return CliRunner().invoke(gpuop, ["review", f"--base={base}", *arguments], catch_exceptions=False)

    def review(self, files, *arguments, **options):
        """The result in JSON, with the files written over the working tree."""
        self.write(files)
        result = self.run("--format=json", *arguments, **options)
        assert result.exit_code in (0, 1), result.output
        review = json.loads(result.stdout)
        assert review["passes"] == (result.exit_code == 0)
        return review


@pytest.fixture
def repo(tmp_path, monkeypatch):
    root = tmp_path / "repo"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.delenv("GPUOP_RELEASES", raising=False)
    return Repository(root)
