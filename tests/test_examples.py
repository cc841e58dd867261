import runpy

import pytest

from harness import mocks
from harness.reference import ROOT


@pytest.mark.parametrize(
    ("example", "kinds"),
    [
        ("air-gapped-infiniband", {"ClusterPolicy", "NicClusterPolicy", "Secret"}),
        ("air-gapped-rke2", {"ClusterPolicy", "Secret"}),
        ("mig-and-time-slicing", {"ClusterPolicy", "ConfigMap"}),
        ("two-operating-systems", {"ClusterPolicy", "NVIDIADriver"}),
        ("kubevirt", {"ClusterPolicy"}),
    ],
)
def test_example_runs_without_an_error(example, kinds):
    def program():
        runpy.run_path(str(ROOT / "examples" / example / "__main__.py"))

    run = mocks.run(program, config={"project:registryPassword": "hunter2"})
    assert run.errors == []
    assert kinds <= {resource.inputs.get("kind") for resource in run.resources}
