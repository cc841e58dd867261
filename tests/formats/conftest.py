from textwrap import dedent

import pytest
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop as command
from pulumi_gpu_operator.formats.read import read_files


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes each text to 1.yaml, 2.yaml and so on in the working directory, and returns the names."""
    monkeypatch.chdir(tmp_path)

    def write(*texts):
        for number, text in enumerate(texts, 1):
            data = text if isinstance(text, bytes) else dedent(text).removeprefix("\n").encode()
            (tmp_path / f"{number}.yaml").write_bytes(data)
        return [f"{number}.yaml" for number in range(1, len(texts) + 1)]

    return write


@pytest.fixture
def read(write):
    return lambda *texts, **options: read_files(write(*texts), options)


@pytest.fixture
def gpuop():
    return lambda *arguments, **more: CliRunner().invoke(command, arguments, catch_exceptions=False, **more)
