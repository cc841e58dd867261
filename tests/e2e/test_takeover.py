import subprocess

import pytest
import yaml

from chart import load
from e2e.programs import FROM_CONFIG, object_steps, refused, settings, succeeded, uids
from harness.reference import REFERENCE
from pulumi_gpu_operator.core.tree import get, merge
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

pytestmark = pytest.mark.needs_reference
VERSION = "v26.3.3"
CRDS = render.crds(resolve({"version": VERSION}))


def helm(cluster, *args):
    command = ["helm", f"--kubeconfig={cluster.kubeconfig}", "--namespace=gpu-operator", *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def install_with_helm(cluster, folder, change):
    """A real release of the objects that NVIDIA's chart renders."""
    objects = [change(item) for item in load(REFERENCE / "upstream" / VERSION / "default.yaml")]
    for name, documents in ("templates", objects), ("crds", CRDS):
        (folder / name).mkdir(parents=True)
        (folder / name / "all.yaml").write_text(yaml.safe_dump_all(documents))
    (folder / "Chart.yaml").write_text(yaml.safe_dump({"apiVersion": "v2", "name": "gpu-operator", "version": "1.0.0"}))
    helm(cluster, "install", "gpu-operator", str(folder), "--create-namespace")


def policy(cluster, name="cluster-policy"):
    return cluster.get("clusterpolicy", name)


def generations(cluster):
    return {item["metadata"]["name"]: item["metadata"]["generation"] for item in cluster.get("daemonsets")}


def test_a_helm_release_is_adopted_in_place(cluster, stack, tmp_path):
    named = {"driver": {"kernelModuleConfig": {"name": "modules"}}}
    own = named | {"dcgmExporter": {"env": [{"name": "A", "value": "b"}]}}

    def modules(**data):
        return {
            "driver": {"kernelModuleConfig": {"name": "modules", "data": {f"{k}.conf": v for k, v in data.items()}}}
        }

    install_with_helm(
        cluster,
        tmp_path / "chart",
        lambda item: merge(item, {"spec": own}) if item["kind"] == "ClusterPolicy" else item,
    )
    files = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "modules", "namespace": "gpu-operator"}}
    cluster.apply([files | {"data": {"a.conf": "one", "b.conf": "two"}}], field_manager="helm")
    before, workers, spec = uids(cluster), generations(cluster), policy(cluster)["spec"]

    gpu = stack(FROM_CONFIG, config=settings())
    refused(gpu.preview(), "already has a GPU Operator install", "Helm release `gpu-operator`", "`takeOver`")
    gpu.configure(settings(takeOver=True, clusterPolicyName="other"))
    refused(gpu.up(), f"Set it to `{VERSION}`", "Set it to `cluster-policy`")
    gpu.configure(settings(takeOver=True, version=VERSION, **named))
    refused(gpu.up(), "nvidia-dcgm-exporter", "guard.allow")

    gpu.configure(settings(takeOver=True, version=VERSION, **own | modules(a="one", b="two")))
    adopted = gpu.up("--skip-preview=false")
    assert {op for op, kind in object_steps(adopted) if not kind.endswith("Patch")} == {"import", "update"}
    assert uids(cluster) == before
    assert generations(cluster) == workers
    assert policy(cluster)["spec"]["daemonsets"] == spec["daemonsets"]
    assert "meta.helm.sh/release-name" not in policy(cluster)["metadata"]["annotations"]

    command = next(line for line in adopted.text.splitlines() if "kubectl label" in line).partition("kubectl ")[2]
    cluster.kubectl(*command.split())
    assert helm(cluster, "list", "--short") == ""
    succeeded(gpu.up())
    assert generations(cluster) == workers

    # What Helm set is now ours to remove, and the chart's label stays without the setting.
    gpu.configure(
        settings(version=VERSION, manage={"namespace": "adopt"}, guard={"enabled": False}, **modules(a="changed"))
    )
    succeeded(gpu.up())
    assert cluster.get("configmap", "modules", "gpu-operator")["data"] == {"a.conf": "changed"}
    assert get(policy(cluster), "spec.dcgmExporter.env") != own["dcgmExporter"]["env"]
    assert policy(cluster)["spec"]["daemonsets"]["labels"]["helm.sh/chart"] == f"gpu-operator-{VERSION}"
    assert uids(cluster) == before


def test_under_olm_only_the_resources_that_kubectl_made_are_adopted(cluster, stack):
    deployment = next(
        item
        for item in render.objects(resolve({"version": VERSION}))
        if item["metadata"]["name"] == "gpu-operator" and item["kind"] == "Deployment"
    )
    deployment["metadata"]["labels"] = {"olm.owner": f"gpu-operator-certified.{VERSION}"}
    cluster.kubectl("create", "namespace", "gpu-operator")
    cluster.apply([*CRDS, deployment], field_manager="olm")
    sections = (
        "daemonsets",
        "dcgm",
        "dcgmExporter",
        "devicePlugin",
        "driver",
        "gfd",
        "nodeStatusExporter",
        "operator",
        "toolkit",
    )
    spec = {section: {} for section in sections} | {"driver": {"useNvidiaDriverCRD": True}}
    manifest = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "mine"}, "spec": spec}
    own = {"repository": "nvcr.io/nvidia", "image": "driver", "version": "580.95.05"}
    own["manager"] = {"repository": "nvcr.io/nvidia/cloud-native", "image": "k8s-driver-manager", "version": "v0.11.0"}
    driver = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": {"name": "a"}, "spec": own}
    cluster.kubectl("apply", "--filename=-", input=yaml.safe_dump_all([manifest, driver]))
    before = uids(cluster, "clusterpolicies,nvidiadrivers,deployments")

    gpu = stack(FROM_CONFIG, config=settings(takeOver=True, version=VERSION))
    refused(gpu.up(), "OLM manages the operator", "Set it to `mine`")
    live = {"version": VERSION, "clusterPolicyName": "mine", "operator": {"enabled": False}}
    live |= {"driver": spec["driver"], "nvidiaDrivers": [{"name": "a", **own}]}
    gpu.configure(settings(takeOver=True, **live))
    refused(gpu.up(), "guard.allow")

    gpu.configure(settings(takeOver=True, defaults="controller", **live))
    assert object_steps(gpu.up()) == [
        (op, kind) for kind in ("NVIDIADriver", "ClusterPolicy") for op in ("import", "update")
    ]
    assert uids(cluster, "clusterpolicies,nvidiadrivers,deployments") == before
    assert "version" not in policy(cluster, "mine")["spec"]["driver"]
