"""Which pods count as GPU jobs, on a real API server."""

import json

import pytest

from cluster.support import Install, run
from harness.jobs import gpu_pod, start_pods
from pulumi_gpu_operator.cluster.connection import Target, connect
from pulumi_gpu_operator.cluster.jobs import running_gpu_jobs


def allocate_claim(cluster, api, name, driver):
    claim = {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaim",
        "metadata": {"name": name, "namespace": "default"},
        "spec": {"devices": {"requests": [{"name": "one", "exactly": {"deviceClassName": driver}}]}},
    }
    cluster.apply([claim])
    result = {"request": "one", "driver": driver, "pool": "n1", "device": "device-0"}
    api.patch(claim, {"status": {"allocation": {"devices": {"results": [result]}}}}, subresource="status")


def claiming(name, owner=None, **claim):
    return gpu_pod(name, "n2", owner, resource="cpu", resourceClaims=[{"name": "device", **claim}])


def test_the_unfinished_pods_that_have_an_nvidia_device_are_jobs(cluster):
    api = connect(Target(cluster.kubeconfig))
    allocate_claim(cluster, api, "gpu", "gpu.nvidia.com")
    allocate_claim(cluster, api, "nic", "dra.net")
    served = gpu_pod("chat-6d4f-x", "n1", "ReplicaSet/chat-6d4f", "web", "nvidia.com/mig-1g.10gb")
    served["metadata"]["labels"] = {"pod-template-hash": "6d4f"}
    early = gpu_pod("early", "n1", resource="cpu", initContainers=gpu_pod("", "")["spec"]["containers"])
    early["spec"]["initContainers"][0]["name"] = "first"
    none_wanted = gpu_pod("none-wanted", "n1")
    none_wanted["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] = 0
    templated, done = claiming("templated", resourceClaimTemplateName="any"), gpu_pod("done", "n1")
    jobs = [served, early, templated, claiming("claims", resourceClaimName="gpu")]
    others = [
        done,
        none_wanted,
        gpu_pod("queued", ""),
        gpu_pod("cpu-only", "n1", resource="cpu"),
        gpu_pod("validator", "n1", "ClusterPolicy/cluster-policy"),
        claiming("dra-validator", "DaemonSet/nvidia-dra-validator", resourceClaimName="gpu"),
        claiming("network", resourceClaimName="nic"),
    ]
    start_pods(cluster, *jobs, *others)
    api.patch(done, {"status": {"phase": "Succeeded"}}, subresource="status")
    made = {"resourceClaimStatuses": [{"name": "device", "resourceClaimName": "gpu"}]}
    api.patch(templated, {"status": made}, subresource="status")

    found = running_gpu_jobs(api)
    assert found == [
        ("default", "claims", "", "n2"),
        ("default", "early", "", "n1"),
        ("default", "templated", "", "n2"),
        ("web", "chat-6d4f-x", "Deployment/chat", "n1"),
    ]
    on_n1 = [job for job in found if job.node == "n1"]
    assert running_gpu_jobs(api, ["n1"]) == running_gpu_jobs(api, ["n1", *map(str, range(50))]) == on_n1
    assert running_gpu_jobs(api, []) == []


@pytest.fixture
def impact(tmp_path):
    def impact(old_nodes, *options):
        for name, nodes in ("old", ["n1", *old_nodes]), ("new", ["n1"]):
            pools = [{"name": node, "nodeNames": [node], "driver": {"version": "580.126.20"}} for node in nodes]
            (tmp_path / f"{name}.yaml").write_text(json.dumps({"kind": "GpuOperator", "pools": pools}))
        return run("impact", tmp_path / "old.yaml", tmp_path / "new.yaml", "--live", "--fail-on", "hazard", *options)

    return impact


def test_impact_names_the_jobs_of_the_cluster_that_has_the_install(cluster, impact):
    elsewhere = impact(["n2"])
    assert (elsewhere.exit_code, "has no GPU Operator" in elsewhere.stderr) == (2, True)

    Install(cluster)
    for node in "n1", "n2":
        cluster.add_gpu_node(node, labels={"gpuop/pool": node})
    start_pods(cluster, gpu_pod("safe", "n1"), gpu_pod("train-0", "n2", "Job/train", "ml"))
    text = impact(["n2"])
    assert text.exit_code == 1
    assert "Nodes affected: n2." in text.stdout
    assert "namespace ml, Job/train: train-0 on n2" in text.stdout
    assert json.loads(impact(["n2"], "--format", "json").stdout)["affected"] == {
        "nodes": ["n2"],
        "gpuPods": [{"namespace": "ml", "pod": "train-0", "owner": "Job/train", "node": "n2"}],
    }

    nowhere = impact(["mistyped"], "--format", "json")
    report = json.loads(nowhere.stdout)
    assert (nowhere.exit_code, report["hazards"], report["token"]) == (0, [], None)
