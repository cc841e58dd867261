"""The guard of cloud pools on the real engine, with a stand-in for OCI."""

import re

import pulumi_gpu_operator as gpu
from clouds.oke.stand_in import install_oci
from clouds.test_pools import described
from harness import mocks
from harness.jobs import gpu_pod, start_pods
from harness.reference import ROOT


def test_nodes_are_replaced_or_deleted_only_when_allowed(cluster, stack, tmp_path):
    project = stack((ROOT / "__main__.py").read_text(), kubeconfig=None, env=install_oci(tmp_path / "oci"))
    calls = tmp_path / "oci" / "calls"

    def up(subnet, allow=(), **pool):
        own = {"imageId": "image", "subnetId": subnet, "startupScript": "echo hunter2"}
        settings = {"okeAddons": {"clusterId": "cluster"}, "guard": {"allow": list(allow)}}
        chosen = {"kubernetes:kubeconfig": str(cluster.kubeconfig)}
        project.configure({"gpuOperator": described("oke", own, None, settings, **pool), **chosen})
        calls.write_text("")
        result = project.up("--skip-preview")
        assert "Traceback" not in result.text and "hunter2" not in result.text, result
        return result, [call for call in calls.read_text().splitlines() if "gpus" in call]

    first, made = up("a")
    assert (first.ok, made) == (True, ["create my-gpus"]), first
    assert "hunter2" not in str(project.state())

    # The cluster has none of the pool's nodes, but it may be another cluster.
    refused, made = up("b")
    assert (refused.ok, made, "[nodes-replaced]" in refused.text) == (False, [], True), refused
    allowed, made = up("b", re.findall(r"change-\w+(?=`)", refused.text)[:1])
    assert (allowed.ok, made) == (True, ["update my-gpus"]), allowed

    cluster.add_gpu_node("n1", labels={"gpuop/pool": "my-gpus"})
    start_pods(cluster, gpu_pod("train-0", "n1", "Job/train", "ml"))
    renamed, made = up("b", name="more-gpus")
    assert (renamed.ok, "delete my-gpus" in made, "[nodes-removed]" in renamed.text) == (False, False, True), renamed
    assert "namespace ml, Job/train: train-0 on n1" in renamed.text


def test_the_description_is_stored_once_however_many_pools_there_are():
    settings = described("oke", {"imageId": "image"}, None, {"okeAddons": {"clusterId": "cluster"}})
    settings["pools"] = [{**settings["pools"][0], "name": f"gpus-{index}"} for index in range(5)]
    run = mocks.run(lambda: gpu.deploy("gpu", settings) and None)
    assert len(run.of_type("OkeGpuNodePool")) == 5
    assert sorted(r.type for r in run.resources if "summary" in r.inputs) == [
        "gpuop:index:NodePools",
        "gpuop:index:OkeGpuAddons",
    ]
