"""What one line on a pool brings."""

import json
import random

import pulumi
import pytest

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.tree import get, merge
from pulumi_gpu_operator.formats.write.copy_lists import copies
from pulumi_gpu_operator.formats.write.helm_values import helm_values
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.images import images
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.render.oke_addons import addon_requests
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check
from pulumi_gpu_operator.stack.targets import pool_targets

DOCA = "doca3.4.1-26.04-1.1.0.0-1"
AUTOMATIC = {"networkOperator": {"ofedDriver": {"upgradePolicy": {"autoUpgrade": True}}}}


def pool(name="train", **more):
    usual = {"name": name, "gpu": "H100-80GB", "os": "ubuntu22.04", "nodeNames": [f"{name}-1"]}
    return merge(usual, {"fabric": {"type": "infiniband"}}, more)


def configured(*pools, **more):
    return resolve(gpu.GpuOperatorArgs.from_tree({"pools": list(pools), **more}))


def specs(config, kind):
    return [item["spec"] for item in render.objects(config) if item["kind"] == kind]


def hazards(old, new):
    return [finding.rule for finding in impact(old, new).hazards]


def test_one_line_gives_a_stack_without_findings():
    config = configured(pool(taints=["team=ml:NoSchedule"]), pool("serve", fabric=None, taints=["serve:NoSchedule"]))
    [policy] = specs(config, "NicClusterPolicy")
    assert policy["ofedDriver"]["version"] == DOCA
    assert [each["key"] for each in policy["tolerations"]] == ["team"]
    [resource] = json.loads(policy["rdmaSharedDevicePlugin"]["config"])["configList"]
    assert (resource["resourceName"], resource["selectors"]["linkTypes"]) == ("ib", ["infiniband"])
    assert "gpuop/fabric" in json.dumps(policy["nodeAffinity"])
    assert ["gpuop/fabric" in each["labels"] for each in config["pools"]] == [True, False]
    assert len(specs(config, "DaemonSet")) == 1, "one NFD"
    assert [str(each) for each in check(config) if each.severity != "info"] == []


@pytest.mark.parametrize(
    ("own", "around", "rdma"),
    [
        ({}, {}, None),
        ({"gpu": "V100"}, {}, {"enabled": True, "useHostMofed": False}),
        ({"kernel": "5.4.0-200-generic"}, {}, {"enabled": True, "useHostMofed": False}),
        ({"os": "rhel8.10"}, {"cluster": {"installed": {"mofed": "host"}}}, {"enabled": True, "useHostMofed": True}),
        ({}, {"driver": {"kernelModuleType": "proprietary"}}, {"enabled": True, "useHostMofed": False}),
        ({}, {"driver": {"version": "550.163.01"}}, {"enabled": True, "useHostMofed": False}),
    ],
)
def test_peermem_is_loaded_only_where_dma_buf_cannot_work(own, around, rdma):
    config = configured(pool(**own), **around)
    loaded = specs(config, "ClusterPolicy")[0]["driver"]["rdma"]
    assert (loaded if loaded["enabled"] else None) == rdma
    assert ("ofedDriver" in specs(config, "NicClusterPolicy")[0]) != bool(get(rdma, "useHostMofed"))


def test_only_the_pools_that_need_them_get_peermem_and_the_nic_driver():
    config = configured(pool("old", kernel="5.4.0-200-generic"), pool("new", fabric={"nicDriver": "host"}))
    with_peermem = [spec["nodeSelector"] for spec in specs(config, "NVIDIADriver") if get(spec, "rdma.enabled")]
    assert with_peermem == [{"gpuop/pool": "old"}]
    [own] = specs(config, "NicNodePolicy")
    assert [own["nodeSelector"].items() <= each["labels"].items() for each in config["pools"]] == [True, False]
    assert "ofedDriver" not in specs(config, "NicClusterPolicy")[0]


@pytest.mark.parametrize(("version", "is_set"), [("v26.3.0", True), ("v26.3.3", False)])
def test_the_plugin_that_mounts_every_nic_is_told_not_to(version, is_set):
    assert ("MOFED_ENABLED" in configured(pool(), version=version).env("devicePlugin")) == is_set


def test_on_oke_it_configures_the_add_on():
    config = configured(pool(fabric={"type": "roce"}, taints=["team=ml:NoSchedule"]), okeAddons={})
    [request] = [each for each in addon_requests(config) if each["addonName"] == "NvidiaNetworkOperator"]
    arguments = {each["key"]: each["value"] for each in request["configurations"]}
    assert "team" in arguments["nicClusterPolicy.tolerations"]
    assert "networkOperator" not in config.values
    assert [str(each) for each in check(config) if each.severity == "error"] == []
    assert pool_targets(config)["train"]["fabricResources"] == {}
    assert "fabric-not-advertised" in [each.rule for each in check(config)]


def test_on_oke_without_add_ons_it_shares_the_hosts_nics():
    config = configured(pool(fabric={"type": "roce"}), platform="oke")
    [policy] = specs(config, "NicClusterPolicy")
    assert "rdmaSharedDevicePlugin" in policy
    assert "ofedDriver" not in policy
    assert pool_targets(config)["train"]["fabricResources"] == {"rdma/roce": 1}


@pytest.mark.parametrize("around", [{"networkOperator": {"enabled": False}}, {"platform": "gke"}])
def test_something_else_may_serve_the_fabric(around):
    assert specs(configured(pool(), **around), "NicClusterPolicy") == []


def test_the_mirror_covers_every_image_and_tag():
    pools = [pool(kernel="6.8.0-60-generic"), pool("grace", gpu="GB200", os="ubuntu24.04", kernel="6.8.0-1-nvidia-64k")]
    network = {"ofedDriver": {"forcePrecompiled": True}, "sriov": {}, "nvIpam": {}}
    mirror = {"registry": "r.example", "login": {"username": "u", "password": "p"}}
    config = configured(*pools, networkOperator=network, mirror=mirror)
    sources = {copy.source for copy in copies(config, [image.reference for image in images(config)])}
    assert sources >= {
        f"nvcr.io/nvidia/mellanox/doca-driver:{DOCA}-6.8.0-60-generic-ubuntu22.04-amd64",
        f"nvcr.io/nvidia/mellanox/doca-driver:{DOCA}-6.8.0-1-nvidia-64k-ubuntu24.04-arm64",
        "nvcr.io/nvidia/mellanox/network-operator-init-container:network-operator-v26.4.1",
    }
    objects = render.objects(config)
    assert [host for host in ("nvcr.io", "ghcr.io", "quay.io") if host in json.dumps(objects)] == []
    secrets = [item["metadata"]["namespace"] for item in objects if item["kind"] == "Secret"]
    assert secrets == ["gpu-operator", "nvidia-network-operator"]


def test_the_images_of_a_policy_among_extra_objects_are_checked():
    driver = {"repository": "nvcr.io/nvidia/mellanox", "image": "doca-driver", "version": "1"}
    policy = {"apiVersion": "mellanox.com/v1alpha1", "kind": "NicClusterPolicy", "spec": {"ofedDriver": driver}}
    extras = [policy | {"metadata": {"name": "nic-cluster-policy"}}]
    config = configured(mirror={"registry": "r.example"}, driver={"enabled": False}, extraObjects=extras)
    found = [each.path for each in check(config) if each.rule == "image-on-public-registry"]
    assert found == ["extraObjects[0].spec.ofedDriver"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"networkOperator": {"version": "v26.1.2"}}, ["nic-driver-drains"]),
        ({"overrides": {"NicClusterPolicy": {"spec": {"ofedDriver": {"version": "1"}}}}}, ["nic-driver-drains"]),
        ({"networkOperator": {"ofedDriver": {"version": "1", "upgradePolicy": {"autoUpgrade": False}}}}, []),
        (
            {"networkOperator": {"ofedDriver": {"version": "1", "upgradePolicy": {"drain": {"enable": False}}}}},
            ["nic-driver-reloads"],
        ),
        ({"networkOperator": {"enabled": False}}, ["nic-driver-removed"]),
        ({"networkOperator": {"namespace": "other"}}, ["nic-driver-removed", "nic-driver-loads"]),
        ({"networkOperator": {"nvIpam": {}}}, []),
    ],
)
def test_hazards_under_automatic_upgrades(change, expected):
    assert hazards(configured(pool(), **AUTOMATIC), configured(pool(), **merge(AUTOMATIC, change))) == expected


@pytest.mark.parametrize(
    ("driver", "is_automatic", "is_warned"),
    [
        ({}, False, False),
        ({"forcePrecompiled": True}, True, False),
        ({"version": "sha256:" + "a" * 64}, True, False),
        ({"forcePrecompiled": True, "upgradePolicy": {"autoUpgrade": False}}, False, False),
        ({"upgradePolicy": {"autoUpgrade": True}}, True, True),
    ],
)
def test_the_registry_cannot_start_a_drain_unless_you_ask_and_are_warned(driver, is_automatic, is_warned):
    config = configured(pool(), networkOperator={"ofedDriver": driver})
    assert specs(config, "NicClusterPolicy")[0]["ofedDriver"]["upgradePolicy"]["autoUpgrade"] is is_automatic
    assert ("nic-upgrade-unpinned" in [each.rule for each in check(config)]) == is_warned


def test_by_default_a_new_driver_waits_and_starting_its_upgrade_needs_a_token():
    newer = {"networkOperator": {"ofedDriver": {"version": "1"}}}
    waiting, upgrading = configured(pool(), **newer), configured(pool(), **merge(newer, AUTOMATIC))
    changed = impact(configured(pool()), waiting)
    assert [risk.finding.rule for risk in changed.risks] == ["nic-driver-stays"]
    assert not changed.evicts_gpu_workloads
    [start] = impact(waiting, upgrading).risks
    assert (start.finding.rule, start.is_hazard, start.only_if_busy) == ("nic-driver-drains", True, False)
    assert [each.rule for each in impact(upgrading, waiting).warnings] == ["nic-upgrades-stop"]


@pytest.mark.parametrize("others", [[], [pool("serve", fabric=None)]])
def test_with_peermem_the_two_drivers_change_in_two_updates(others):
    def versions(nic, gpu_driver, route="peermem"):
        settings = {"networkOperator": {"ofedDriver": {"version": nic}}, "driver": {"version": gpu_driver}}
        return configured(pool(fabric={"gpuDirect": route}), *others, **settings)

    old, between, new = versions("1", "580.126.20"), versions("2", "580.126.20"), versions("2", "595.91.07")
    assert hazards(old, new) == ["both-drivers-change"]
    assert hazards(old, between) == hazards(between, new) == []
    assert hazards(versions("1", "580.126.20", "dma-buf"), versions("2", "595.91.07", "dma-buf")) == []


def test_a_driver_for_only_some_pools_keeps_the_shared_settings():
    shared = {"repository": "r.example/nic", "imagePullSecrets": ["login"]}
    network = {"global": shared, "tolerations": [{"key": "own", "operator": "Exists"}]}
    config = configured(pool(), pool("host", fabric={"nicDriver": "host"}), networkOperator=network)
    [policy] = specs(config, "NicNodePolicy")
    assert shared.items() <= policy["ofedDriver"].items()
    assert policy["tolerations"] == network["tolerations"]


def test_one_resource_cannot_stand_for_two_kinds_of_fabric():
    with pytest.raises(gpu.ConfigError, match="only one of them"):
        configured(pool(), pool("more", fabric={"type": "roce", "resource": "rdma/ib"}))


def test_a_new_taint_drains_only_if_its_pool_has_a_fabric():
    def nic_hazards(**more):
        new = configured(pool(), pool("more", taints=["new:NoSchedule"], **more), **AUTOMATIC)
        return [rule for rule in hazards(configured(pool(), **AUTOMATIC), new) if rule.startswith("nic-")]

    assert "nic-driver-drains" in nic_hazards()
    assert nic_hazards(fabric=None) == []


def test_reordering_pools_changes_nothing():
    chance = random.Random(18)
    for _ in range(10):
        pools = [
            pool(
                f"p{index}",
                taints=[f"t{chance.randrange(3)}:NoSchedule"],
                fabric={"type": chance.choice(["infiniband", "roce"])},
                **chance.choice([{}, {"nodeNames": None, "nodeSelector": {"rack": str(index)}}]),
            )
            for index in range(4)
        ]
        shuffled = chance.sample(pools, len(pools))
        assert specs(configured(*pools), "NicClusterPolicy") == specs(configured(*shuffled), "NicClusterPolicy")


def test_outputs_may_stand_for_the_mirror_and_the_namespace():
    def program():
        network = {"namespace": pulumi.Output.from_input("rdma"), "sriov": {}}
        mirror = {"registry": pulumi.Output.from_input("r.example")}
        proxy = {"https": "http://proxy.example:3128"}
        gpu.GpuOperator("gpu", {"pools": [pool()], "networkOperator": network, "mirror": mirror, "proxy": proxy})

    run = mocks.run(program)
    assert run.errors == []
    [policy] = [each.inputs for each in run.resources if each.inputs.get("kind") == "NicClusterPolicy"]
    assert policy["spec"]["ofedDriver"]["repository"] == "r.example/nvidia/mellanox"
    assert "rdma" in [
        each.inputs["metadata"]["name"] for each in run.resources if each.inputs.get("kind") == "Namespace"
    ]


def test_it_is_not_exported_as_values_of_the_gpu_operators_chart():
    with pytest.raises(gpu.ConfigError, match="cannot install the Network Operator"):
        helm_values(configured(pool(nodeNames=None)))


def test_it_keeps_its_crds_and_namespace_beside_a_gpu_operator_from_elsewhere():
    config = configured(pool(), operator={"enabled": False})
    assert {crd["spec"]["group"] for crd in render.crds(config)} == {"mellanox.com", "k8s.cni.cncf.io"}
    namespaces = [item["metadata"]["name"] for item in render.objects(config) if item["kind"] == "Namespace"]
    assert namespaces == ["nvidia-network-operator"]
