import pytest
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop as command


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The working directory, at the top of a repository."""
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("GPUOP_RELEASES", raising=False)
    return tmp_path / "project"


@pytest.fixture
def gpuop():
    return lambda *arguments: CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
