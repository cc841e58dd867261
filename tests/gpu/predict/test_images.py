import pulumi
import pytest

from harness import mocks
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.gpu.predict.operands import planned, workloads
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack.images import images
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

DIGEST = "sha256:" + "a" * 64


def configured(**tree):
    return resolve(GpuOperatorArgs.from_tree(tree))


def pool(name="gpu", **facts):
    return {"name": name, "os": "ubuntu24.04", **facts}


def under(config, *path):
    return [image for image in images(config) if image.path == path]


def test_a_precompiled_driver_is_deployed_even_with_no_version():
    tree = {"pools": [pool(kernel="6.8.0")], "unset": ["driver.version"]}
    (image,) = under(configured(**tree, driver={"usePrecompiled": True}), "driver")
    assert image.reference == "nvcr.io/nvidia/driver:-6.8.0-ubuntu24.04"
    assert under(configured(**tree), "driver") == []


@pytest.mark.parametrize(("version", "starts"), [("v26.3.3", True), ("v26.7.0", False)])
def test_the_nri_plugin_without_the_toolkit_stops_newer_controllers(version, starts):
    config = configured(version=version, cdi={"nriPluginEnabled": True}, toolkit={"enabled": False})
    assert bool(workloads(config)) == starts


def test_a_default_install_needs_eight_images():
    references = {image.reference for image in images(configured(version="v26.7.0", pools=[pool()]))}
    assert sorted(reference.rpartition("/")[2] for reference in references) == [
        "container-toolkit:v1.20.0",
        "dcgm-exporter:4.6.0-4.8.3-distroless",
        "driver:595.91.07-ubuntu24.04",
        "gpu-operator:v26.7.0",
        "k8s-device-plugin:v0.20.0",
        "k8s-driver-manager:v0.12.0",
        "k8s-mig-manager:v0.15.0",
        "node-feature-discovery:v0.19.0",
    ]


@pytest.mark.parametrize(
    ("driver", "facts", "needs"),
    [
        ({}, {}, "--node-os"),
        ({"version": DIGEST}, {}, None),
        ({"usePrecompiled": True}, {"os": "ubuntu24.04"}, "--kernel"),
        ({"usePrecompiled": True}, {}, "--node-os and --kernel"),
        ({}, {"os": "ubuntu"}, "--node-os"),
    ],
)
def test_a_missing_fact_is_named_and_not_guessed(driver, facts, needs):
    config = configured(driver=driver, pools=[{"name": "gpu", **facts}])
    assert {image.path: image.needs for image in images(config) if image.needs} == (
        {("driver",): needs} if needs else {}
    )


@pytest.mark.parametrize(
    ("version", "os", "suffix"),
    [
        ("v25.10.1", "rocky9.5", "rocky9.5"),
        ("v26.3.3", "rocky9.5", "rocky9"),
        ("v26.3.3", "ol9.5", "ol9.5"),
        ("v26.7.0", "ol9.5", "ol9"),
        ("v26.7.0", "sl-micro6.1", "sl-micro6.1"),
    ],
)
def test_the_os_suffix_follows_the_release(version, os, suffix):
    (image,) = under(configured(version=version, driver={"version": "580.1"}, pools=[pool(os=os)]), "driver")
    assert image.reference == f"nvcr.io/nvidia/driver:580.1-{suffix}"


def test_one_driver_on_two_systems_needs_both_images():
    config = configured(driver={"useNvidiaDriverCRD": False}, pools=[pool("a"), pool("b", os="rhel9.4")])
    (driver,) = (workload for workload in workloads(config) if workload.is_driver)
    references = [image.reference for image in under(config, "driver")]
    assert [reference.rpartition("-")[2] for reference in references] == ["ubuntu24.04", "rhel9"]
    assert all(driver.accepts("nvidia-driver-ctr", reference) for reference in references)
    assert not driver.accepts("nvidia-driver-ctr", references[0].replace("24.04", "22.04"))


def test_each_pool_gets_only_its_own_drivers_image():
    config = configured(
        pools=[pool("a", driver={"version": "570.1"}), pool("b", os="rhel9.4", driver={"version": "580.1"})]
    )
    tags = [image.reference.partition("/driver:")[2] for image in images(config)]
    assert sorted(filter(None, tags)) == ["570.1-ubuntu24.04", "580.1-rhel9"]


def test_a_selector_on_an_undeclared_label_may_pick_any_pool():
    config = configured(nvidiaDrivers=[{"name": "team", "nodeSelector": {"team": "ml"}}], pools=[pool()])
    assert [image.needs for image in under(config, "nvidiaDrivers", 0)] == [None]


@pytest.mark.parametrize("version", shipped_versions())
def test_a_mirror_keeps_the_order(version):
    tree = {"version": version, "gds": {"enabled": True}, "pools": [pool("a"), pool("b", os="rhel9.4")]}
    sources, targets = images(configured(**tree)), images(configured(**tree, mirror={"registry": "m.example.com"}))
    assert [f"m.example.com/{image.reference.partition('/')[2]}" for image in sources] == [i.reference for i in targets]


def test_kata_artifacts_count_only_where_the_manager_runs():
    def artifacts(sandboxed):
        config = configured(version="v25.10.1", kataManager={"enabled": True}, sandboxWorkloads={"enabled": sandboxed})
        return [image for image in images(config) if "kata-gpu-artifacts" in image.reference]

    assert (len(artifacts(True)), len(artifacts(False))) == (2, 0)


def test_what_is_not_ours_to_run_is_left_out_and_extra_objects_are_in():
    job = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "a"},
        "spec": {"template": {"spec": {"containers": [{"name": "a", "image": "example.com/a:1"}]}}},
    }
    config = configured(policyKind="none", operator={"enabled": False}, extraObjects=[job])
    assert [image.reference for image in images(config)] == ["example.com/a:1"]


def test_a_patch_replaces_the_operators_image():
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "gpu-operator", "image": "example.com/op:1"}]}}}}
    config = configured(policyKind="none", nfd={"enabled": False}, overrides={"Deployment/gpu-operator": patch})
    assert [image.reference for image in images(config)] == ["example.com/op:1"]


def test_a_gpu_cluster_has_its_own_workloads():
    found = {
        workload.name: workload.kind for workload in workloads(configured(policyKind="GPUCluster", pools=[pool()]))
    }
    assert found == {
        "nvidia-dra-driver-kubelet-plugin": "DaemonSet",
        "nvidia-dra-driver-controller": "Deployment",
        "nvidia-dra-validator": "DaemonSet",
        "nvidia-dcgm-exporter-dra": "DaemonSet",
        "nvidia-gpu-driver-ubuntu24.04": "DaemonSet",
    }


def test_openshift_names_its_driver_after_the_nodes_build():
    config = configured(version="v25.10.1", platform="openshift", pools=[pool(os="rhcos4.18")])
    (driver,) = (workload for workload in workloads(config) if workload.is_driver)
    assert driver.matches("nvidia-driver-daemonset-418.94.202501221327-0")
    assert not driver.matches("nvidia-driver-daemonset")
    assert under(config, "operator", "initContainer")


def test_what_the_operator_refuses_is_planned_with_its_reason():
    config = configured(nvidiaDrivers=[{"name": "a"}, {"name": "b"}])
    assert not [workload for workload in workloads(config) if workload.is_driver]
    assert all("same nodes" in workload.refusal for workload in planned(config) if workload.is_driver)


def test_live_nodes_match_selectors_exactly():
    system = "feature.node.kubernetes.io/system-os_release"
    nodes = [Nodes.from_labels({f"{system}.ID": "ubuntu", f"{system}.VERSION_ID": "24.04"})]
    config = configured(nvidiaDrivers=[{"name": "team", "nodeSelector": {"team": "ml"}}])
    assert not [workload for workload in workloads(config, nodes) if workload.is_driver]


def test_an_output_gives_an_output_with_the_suffix():
    def reference():
        config = configured(driver={"version": pulumi.Output.from_input("570.1")}, pools=[pool()])
        (image,) = under(config, "driver")
        return image.reference

    assert mocks.run(reference).value == "nvcr.io/nvidia/driver:570.1-ubuntu24.04"
