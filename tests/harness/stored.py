"""What the tests of stored state need from the library's insides and its history."""

import io
import subprocess
import tarfile
from pathlib import Path
from typing import Any

from harness.reference import ROOT
from pulumi_gpu_operator.resources.configure import configure
from pulumi_gpu_operator.resources.summary import recall


async def read_summary(inputs: dict[str, Any]) -> dict[str, Any]:
    """The settings that the guard reads out of a component's stored inputs."""
    recalled = await recall(inputs, configure({}))
    assert recalled is not None
    config = recalled.config
    return {"release": config.release.version, "given": config.given, "values": config.values}


def library_at(commit: str, folder: Path) -> Path:
    """Unpacks the library as it was at a commit, and returns the entry for PYTHONPATH."""
    archive = subprocess.run(["git", "archive", commit, "components"], cwd=ROOT, capture_output=True)
    assert archive.returncode == 0, f"this test needs a clone with its history: {archive.stderr.decode()}"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder / "components"
