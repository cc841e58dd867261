"""On the real engine and API server. The test plays the controller's part where it needs one."""

import json
from concurrent.futures import ThreadPoolExecutor

import yaml
from click.testing import CliRunner

import pulumi_gpu_operator as gpu
from e2e.programs import FROM_CONFIG, kept, object_steps, refused, settings, succeeded, uids
from harness.jobs import gpu_pod, start_pods
from harness.process import wait_until
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.kubernetes.crds import crd
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.network import as_whole
from pulumi_gpu_operator.stack.resolve import resolve

NAMESPACE = "nvidia-network-operator"
NIC = {"feature.node.kubernetes.io/pci-15b3.present": "true"}
ALONE = """
    import pulumi
    import pulumi_gpu_operator as gpu

    network = gpu.NetworkOperator("net", pulumi.Config().require_object("network"))
    pulumi.export("resources", network.resource_names)
"""


def training(*taints):
    pool = {"name": "train", "gpu": "H100-80GB", "nodeNames": ["n1"], "fabric": {"type": "infiniband"}}
    network = {
        "ofedDriver": {"upgradePolicy": {"autoUpgrade": True}},
        "secondaryNetwork": {"multus": {}, "ipoib": {}},
        "nvIpam": {},
        "ipPools": [{"name": "ib", "subnet": "10.9.0.0/16", "perNodeBlockSize": 8}],
        "ipoibNetworks": [{"name": "ib", "master": "ib0", "ipam": {"poolName": "ib"}}],
    }
    return settings(pools=[pool | {"taints": list(taints)}], networkOperator=network)


def test_a_fabric_is_installed_guarded_and_removed_in_order(cluster, stack):
    cluster.add_gpu_node("n1", labels=NIC)
    program = stack(FROM_CONFIG, config=training())
    succeeded(program.preview())
    with ThreadPoolExecutor() as background:
        adding = background.submit(add_address_kinds, cluster)
        created = [kind for _, kind in object_steps(program.up())]
    adding.result()
    assert cluster.get("ippool", "ib", NAMESPACE)["spec"]["subnet"] == "10.9.0.0/16"
    assert created.index("NicClusterPolicy") < created.index("ClusterPolicy") < created.index("IPoIBNetwork")
    assert cluster.get("node", "n1")["metadata"]["labels"]["gpuop/fabric"] == "true"
    assert any(each["type"] == "gpuop:index:NetworkOperator" for each in program.state()["resources"])

    pod = gpu_pod("storage", "n1", namespace="ml")
    pod["spec"]["containers"][0]["resources"] = {"limits": {"rdma/ib": "1"}}
    start_pods(cluster, pod)
    program.configure(training("team=ml:NoSchedule"))
    refused(program.up(), "nic-driver-drains", "networkOperator.tolerations", "storage")
    kept(program.destroy(), "storage")

    cluster.kubectl("delete", "pod", "storage", "--namespace=ml", "--force")
    # Without the fabric the Network Operator goes, and leaves a namespace that its return must take back.
    before = uids(cluster, "clusterpolicies")
    program.configure(
        settings(pools=[{"name": "train", "gpu": "H100-80GB", "nodeNames": ["n1"]}], guard={"enabled": False})
    )
    cluster.kubectl("cordon", "n1")
    removal = program.up()
    succeeded(removal)
    assert "stay cordoned: n1" in removal.text
    deleted = [step.name for step in removal.steps]
    order = ["networks-ipoibnetwork-ib", "policy-cluster", "drivers-gate", "operator-deployment"]
    assert [name for name in deleted if name.removeprefix("gpu-network-") in order] == [
        f"gpu-network-{n}" for n in order
    ]
    assert cluster.get("nicclusterpolicies") == []
    program.configure(training())
    succeeded(program.up())
    assert uids(cluster, "clusterpolicies") == before
    cluster.kubectl("label", "node", "n1", "nvidia.com/ofed-driver-upgrade-state=drain-required")
    succeeded(program.destroy())
    assert not cluster.get("node", "n1")["spec"].get("unschedulable")


def test_alone_it_takes_over_and_waits_for_workloads_and_resources(cluster, stack):
    plugin = {
        "config": {"configList": [{"resourceName": "ib", "rdmaHcaMax": 8, "selectors": {"linkTypes": ["infiniband"]}}]}
    }
    tree = {"rdmaSharedDevicePlugin": plugin, "nfd": {"enabled": False}, "nodeFeatureRules": False}
    existing = resolve(gpu.GpuOperatorArgs.from_tree(as_whole(tree)))
    cluster.apply([*render.crds(existing), *render.objects(existing)], field_manager="helm")
    cluster.add_gpu_node("n1", labels=NIC)
    before = uids(cluster, "nicclusterpolicies,deployments")
    set_status(cluster, "nicclusterpolicy/nic-cluster-policy", state="ready")

    program = stack(ALONE, config={"network": tree})
    refused(program.up(), "already has a Network Operator")
    adopting = tree | {"takeOver": True, "wait": {"timeoutSeconds": 1}}
    program.configure({"network": adopting | {"tolerations": [{"operator": "Exists"}]}})
    refused(program.up(), "takeover-restarts", "rdma-shared-dp-ds")
    program.configure({"network": adopting})
    waited = program.up()
    assert not waited.ok
    assert "has not created rdma-shared-dp-ds" in waited.text, waited
    assert uids(cluster, "nicclusterpolicies,deployments") == before

    run_plugin(cluster)
    assert causes(cluster) == ["nic-resource-missing"]
    set_status(cluster, "node/n1", allocatable={"rdma/ib": "8"})
    assert causes(cluster) == []
    found = yaml.safe_load(CliRunner().invoke(gpuop, ["discover", "--kubeconfig", str(cluster.kubeconfig)]).stdout)
    assert found["pools"][0]["fabric"] == {"type": "infiniband", "nicDriver": "host", "resource": "rdma/ib"}
    program.configure({"network": adopting | {"wait": {"timeoutSeconds": 60}}})
    succeeded(program.up())
    assert program.outputs()["resources"] == ["rdma/ib"]


def add_address_kinds(cluster):
    """As the controller does, some time after the policy is there."""
    wait_until(lambda: cluster.get("node", "n1")["metadata"]["labels"].get("gpuop/fabric"), timeout=600)
    anything = {"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    kinds = ("IPPool", "CIDRPool")
    cluster.apply(crd(f"{k.lower()}s.nv-ipam.nvidia.com/v1alpha1", k, anything, scope="Namespaced") for k in kinds)


def set_status(cluster, name, **status):
    patch = json.dumps({"status": status})
    cluster.kubectl("patch", name, f"--namespace={NAMESPACE}", "--subresource=status", "--type=merge", "-p", patch)


def run_plugin(cluster):
    image = "nvcr.io/nvidia/mellanox/k8s-rdma-shared-dev-plugin:network-operator-v26.4.1"
    template = {"metadata": {"labels": {"app": "dp"}}, "spec": {"containers": [{"name": "dp", "image": image}]}}
    metadata = {"name": "rdma-shared-dp-ds", "namespace": NAMESPACE}
    spec = {"selector": {"matchLabels": {"app": "dp"}}, "template": template}
    cluster.apply([{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}])
    [pod] = wait_until(lambda: cluster.get("pods", namespace=NAMESPACE))
    set_status(cluster, f"pod/{pod['metadata']['name']}", conditions=[{"type": "Ready", "status": "True"}])
    wait_until(lambda: cluster.get("daemonset", metadata["name"], NAMESPACE)["status"].get("numberReady"))
    generation = cluster.get("deployment", "network-operator", NAMESPACE)["metadata"]["generation"]
    counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
    set_status(cluster, "deployment/network-operator", observedGeneration=generation + 1, **counts)


def causes(cluster):
    result = CliRunner().invoke(gpuop, ["status", "--kubeconfig", str(cluster.kubeconfig), "--format", "json"])
    return [each["rule"] for each in json.loads(result.stdout)["findings"] if each["severity"] == "error"]
