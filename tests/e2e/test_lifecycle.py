import base64
import json
from functools import partial

from e2e.programs import FROM_CONFIG, object_steps, refused, settings, succeeded, uids
from harness.process import wait_until
from pulumi_gpu_operator.core.tree import get

POLICY_CRD = "clusterpolicies.nvidia.com"


def test_from_an_empty_cluster_to_destroy_and_back(cluster, stack):
    gpu = stack(FROM_CONFIG, config=settings())
    assert ("create", "ClusterPolicy") in object_steps(gpu.preview())
    assert cluster.get("crds") == []

    succeeded(gpu.up())
    assert cluster.get("clusterpolicy", "cluster-policy")["spec"]["driver"]["enabled"] is True
    assert "openAPIV3Schema" not in json.dumps(gpu.state())
    assert gpu.up().steps == []
    succeeded(gpu.refresh("--expect-no-changes"))

    gpu.configure(settings(dcgmExporter={"env": [{"name": "A", "value": "b"}]}))
    marked = {step.type for step in gpu.preview().steps}
    assert marked == {
        "gpuop:index:GpuOperator",
        "gpuop:index:DcgmExporter",
        "kubernetes:nvidia.com/v1:ClusterPolicy",
        "pulumi-python:dynamic/gpuop:Gate",
    }
    assert object_steps(gpu.up()) == [("update", "ClusterPolicy")]

    cluster.kubectl("delete", "crd", POLICY_CRD)
    succeeded(gpu.up("--refresh"))
    assert cluster.get("clusterpolicy", "cluster-policy")

    destroyed = [kind for _, kind in object_steps(gpu.destroy())]
    assert destroyed[0] == "ClusterPolicy"
    assert cluster.get("namespace", "gpu-operator")["status"]["phase"] == "Active"
    assert cluster.get("crd", POLICY_CRD)
    succeeded(gpu.up())
    assert cluster.get("clusterpolicy", "cluster-policy")


def test_upgrades_replace_nothing_and_preview_a_field_that_the_live_crd_lacks(cluster, stack):
    off = {"guard": {"enabled": False}}
    gpu = stack(FROM_CONFIG, config=settings(version="v25.10.1", **off))
    succeeded(gpu.up())
    before = uids(cluster)

    for version, new in ("v26.3.3", {"gfd": {"hostNetwork": True}}), ("v26.7.0", {}):
        gpu.configure(settings(version=version, **new, **off))
        crds = uids(cluster, "crds")
        succeeded(gpu.refresh("--run-program"))
        assert uids(cluster, "crds") == crds
        steps = object_steps(gpu.up("--skip-preview=false"))
        assert ("update", "ClusterPolicy") in steps
        assert [step for step in steps if "replace" in step[0]] == []
        assert uids(cluster).items() >= before.items()
    assert cluster.get("crd", "gpuclusters.nvidia.com")

    gpu.configure(settings(version="v26.3.3", **off))
    rollback = gpu.up()
    assert rollback.ok
    assert f"The CRD {POLICY_CRD} is v26.7.0's, and was left as it is" in rollback.text


def test_content_changes_in_place_and_secrets_stay_out_of_the_state(cluster, stack):
    def tree(repos, env):
        driver = {"repoConfig": {"data": repos}, "secretEnvData": env}
        return settings(driver=driver, toolkit={"env": [{"name": "TOKEN", "value": "unset"}]}, guard={"enabled": False})

    def live():
        return [cluster.get(kind, name, "gpu-operator") for kind, name in names]

    gpu = stack(FROM_CONFIG, config=tree({"a.list": "one", "b.list": "two"}, {"A": "hunter-one", "B": "hunter-two"}))
    leaf = "gpuOperator.toolkit.env[0].value"
    assert gpu.pulumi("config", "set", "--secret", "--path", leaf, "hunter-three").ok
    first = gpu.up("--diff")
    assert first.ok, first
    spec = cluster.get("clusterpolicy", "cluster-policy")["spec"]
    assert spec["toolkit"]["env"] == [{"name": "TOKEN", "value": "hunter-three"}]
    everything = json.dumps(gpu.state()) + first.text
    assert "hunter" not in everything
    assert base64.b64encode(b"hunter").decode() not in everything
    assert gpu.outputs()["gpu"]["images"][0] in everything

    names = [("configmap", spec["driver"]["repoConfig"]["configMapName"]), ("secret", spec["driver"]["secretEnv"])]
    before = [item["metadata"]["uid"] for item in live()]
    gpu.configure(tree({"a.list": "changed"}, {"A": "hunter-four"}))
    second = gpu.up("--diff")
    assert second.ok, second
    assert "hunter" not in second.text
    config_map, secret = live()
    assert [item["metadata"]["uid"] for item in (config_map, secret)] == before
    assert config_map["data"] == {"a.list": "changed"}
    assert secret["data"] == {"A": base64.b64encode(b"hunter-four").decode()}

    gpu.configure(settings(guard={"enabled": False}))
    succeeded(gpu.up())
    assert live() == [None, None]


def test_an_update_that_was_killed_converges(cluster, stack):
    gpu = stack(FROM_CONFIG, config=settings())
    for moment in ("namespace", "gpu-operator"), ("serviceaccount", "gpu-operator", "gpu-operator"):
        # With one worker, a hook that waited for another resource would hang.
        with gpu.interrupted_up("--parallel=1"):
            wait_until(partial(cluster.get, *moment), "the update to get under way", 120)
    succeeded(gpu.up("--parallel=1"))
    assert cluster.get("clusterpolicy", "cluster-policy")
    assert object_steps(gpu.up()) == []

    # The way through on a provider that cannot create over an object must not harm those that are recorded.
    before = uids(cluster)
    gpu.configure(settings(takeOver=True))
    assert {op for op, _ in object_steps(gpu.up())} == {"update"}
    assert uids(cluster) == before


def test_shared_objects_are_taken_only_when_asked_and_cleaned_up_on_request(cluster, stack):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    foreign = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": POLICY_CRD},
        "spec": {
            "group": "nvidia.com",
            "scope": "Cluster",
            "names": {"kind": "ClusterPolicy", "plural": "clusterpolicies"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    cluster.apply([foreign], field_manager="argocd")
    cluster.kubectl("create", "namespace", "gpu-operator")
    cluster.add_gpu_node("a", labels={"nvidia.com/gpu.deploy.driver": "true", "team": "ml"})
    cluster.kubectl("annotate", "node", "a", "nfd.node.kubernetes.io/feature-labels=pci-10de.present")

    gpu = stack(FROM_CONFIG, config=settings())
    refused(gpu.up(), "managed by argocd", "`adopt`")
    gpu.configure(settings(manage={"crds": "adopt"}))
    assert "The namespace `gpu-operator` exists" in gpu.preview().text

    pools = [{"name": "a", "gpu": "L4", "nodeNames": ["absent"]}]
    gpu.configure(settings(manage={"crds": "adopt", "namespace": "adopt"}, pools=pools))
    assert "no node named `absent`" in gpu.preview().text

    everything = {"deleteCrds": True, "pruneNodeLabels": True}
    gpu.configure(settings(manage={"crds": "adopt", "namespace": "adopt"}, onDestroy=everything))
    succeeded(gpu.up())
    assert "driver" in json.dumps(cluster.get("crd", POLICY_CRD)["spec"])

    succeeded(gpu.destroy("--run-program"))
    wait_until(lambda: cluster.get("crds") == [], "the CRDs to go", 60)
    assert list(get(cluster.get("namespace", "gpu-operator"), "metadata.labels")) == ["kubernetes.io/metadata.name"]
    labels = cluster.get("node", "a")["metadata"]["labels"]
    assert {"team", "feature.node.kubernetes.io/kernel-version.full"} <= set(labels)
    assert not {"nvidia.com/gpu.deploy.driver", "feature.node.kubernetes.io/pci-10de.present"} & set(labels)
    succeeded(gpu.destroy("--run-program"))


def test_a_gpu_cluster_is_deleted_before_its_driver_and_its_operator(cluster, stack):
    cluster.add_gpu_node("a")
    gpu = stack(FROM_CONFIG, config=settings(policyKind="GPUCluster", manage={"crdsInState": True}))
    assert ("create", "CustomResourceDefinitionPatch") in object_steps(gpu.up())
    uid = cluster.get("namespace", "gpu-operator")["metadata"]["uid"]

    gpu.configure(settings(policyKind="GPUCluster", nvidiaDrivers=[]))
    refused(gpu.up(), "driver-removed")

    gpu.configure(settings(policyKind="GPUCluster", manage={"namespace": "adopt"}))
    succeeded(gpu.up())
    assert get(cluster.get("namespace", "gpu-operator"), "metadata.uid") == uid
    assert get(cluster.get("namespace", "gpu-operator"), "status.phase") == "Active"

    assert [kind for _, kind in object_steps(gpu.destroy())][:2] == ["GPUCluster", "NVIDIADriver"]
    assert cluster.get("crd", "gpuclusters.nvidia.com")
