"""The root program's add-on delivery on the real engine and API server, with stand-ins for OCI and the operator."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from clouds.oke.stand_in import install_oci
from harness.reference import ROOT
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve
from standin import StandIn

NFD, GPU, NETWORK = "NodeFeatureDiscovery", "NvidiaGpuOperator", "NvidiaNetworkOperator"
LATE_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "ranges.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Range", "plural": "ranges"},
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
        ],
    },
}


def test_a_lifetime_of_the_addons(cluster, stack, tmp_path):
    oci = tmp_path / "oci"
    env = install_oci(oci)
    shutil.copy(cluster.kubeconfig, oci / "kubeconfig")
    # With no kubeconfig of its own, the program can reach only the cluster that OCI names.
    project = stack((ROOT / "__main__.py").read_text(), kubeconfig=None, env=env)
    settings = {
        "okeAddons": {"clusterId": "ocid1.cluster.oc1..a", "networkOperator": {"vfShapeConfig": {"shapes": "x"}}},
        "dcgmExporter": {"config": {"data": {"dcgm-metrics.csv": "DCGM_FI_DEV_GPU_UTIL, gauge, Busy.\n"}}},
        "wait": {"timeoutSeconds": 2},
    }

    def run(operation="up"):
        (oci / "calls").write_text("")
        project.configure({"gpuOperator": settings})
        result = getattr(project, operation)()
        assert "Traceback" not in result.text, result
        return result, (oci / "calls").read_text().splitlines()

    (oci / f"{GPU}.broken").touch()
    failed, calls = run()
    assert not failed.ok and "NEEDS_ATTENTION. CrashLoop: The operator does not start." in failed.text, failed
    assert calls == [f"create {NFD}", f"create {GPU}"]
    assert any("metrics" in each["metadata"]["name"] for each in cluster.get("configmaps", namespace="gpu-operator"))
    again, calls = run()
    assert (again.ok, calls) == (False, [])

    # The add-on is healthy, but no GPU works yet, so the Network Operator must not start.
    (oci / f"{GPU}.broken").unlink()
    settings["dcgm"] = {"enabled": True}
    waiting, calls = run()
    assert not waiting.ok and "The GPUs are not ready" in waiting.text, waiting
    assert calls == [f"update {GPU}"]

    cluster.add_gpu_node("a")
    oracles = resolve(settings)
    cluster.apply(render.crds(oracles))
    cluster.kubectl("wait", "--for=condition=Established", "crd/clusterpolicies.nvidia.com")
    (policy,) = [item for item in render.objects(oracles) if item["kind"] == "ClusterPolicy"]
    cluster.kubectl("create", "--validate=false", "--filename=-", input=json.dumps(policy))
    settings["wait"] = {"timeoutSeconds": 120}
    settings["extraObjects"] = [{"apiVersion": "example.com/v1", "kind": "Range", "metadata": {"name": "rdma"}}]
    with StandIn(cluster), ThreadPoolExecutor() as threads:
        update = threads.submit(run)
        # The add-on defines its kinds only after it counts as created.
        while not update.done() and NETWORK not in (oci / "calls").read_text():
            time.sleep(0.2)
        time.sleep(3)
        cluster.apply([LATE_CRD])
        done, calls = update.result()
    assert (done.ok, calls) == (True, [f"create {NETWORK}"]), done
    assert cluster.get("configmap", "vf-shape-config", "nvidia-network-operator")["data"] == {"shapes": "x"}
    assert cluster.get("ranges.example.com", "rdma")
    assert project.outputs()["gpuOperator"]["versions"] == {NFD: "v1", GPU: "v25.10.1", NETWORK: "v25.10.0"}
    idle, _ = run("preview")
    assert (idle.ok, idle.steps) == (True, []), idle

    destroyed, calls = run("destroy")
    assert (destroyed.ok, calls) == (True, [f"delete {name}" for name in (NETWORK, GPU, NFD)]), destroyed
    assert cluster.get("namespace", "gpu-operator")["status"]["phase"] == "Active"
