"""The add-on components, through pulumi_oci's own classes under mocks."""

from itertools import pairwise

import pulumi
import pulumi_kubernetes as k8s
import pytest

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.findings import ConfigError

ADDON = "oci:ContainerEngine/addon:Addon"
KUBECONFIG = {"oci:ContainerEngine/getClusterKubeConfig:getClusterKubeConfig": {"content": "from OKE"}}
CLUSTER = "ocid1.cluster.oc1..a"
SLICED = {"name": "serve", "gpu": "A10", "sharing": {"timeSlicing": {"replicas": 4}}}


def states(**by_name):
    def answer(args):
        state = by_name.get(args.inputs["addonName"], "ACTIVE")
        errors = [{"code": "CrashLoop", "message": "The operator does not start."}] * (state != "ACTIVE")
        return {"state": state, "addonErrors": errors, "currentInstalledVersion": args.inputs.get("version", "v1")}

    return {ADDON: answer}


def deployed(own=None, component="OkeGpuAddons", outputs=None, preview=False, config=None, **settings):
    def program():
        return getattr(gpu, component)("gpu", {"okeAddons": {"clusterId": CLUSTER, **(own or {})}, **settings}).versions

    return mocks.run(program, outputs=outputs or states(), invokes=KUBECONFIG, preview=preview, config=config)


def names(run):
    return [addon.inputs["addonName"] for addon in run.of_type(ADDON)]


def test_wire_names_and_no_need_of_kubernetes():
    run = deployed(dcgm={"enabled": True})
    assert run.one(ADDON, "gpu-NvidiaGpuOperator").inputs == {
        "addonName": "NvidiaGpuOperator",
        "clusterId": CLUSTER,
        "version": "v25.10.1",
        "configurations": [
            {"key": "dcgm.enabled", "value": "true"},
            {"key": "disableNvidiaGpuPlugin", "value": "true"},
        ],
        "overrideExisting": False,
        "removeAddonResourcesOnDelete": True,
    }
    assert run.one(ADDON, "gpu-NodeFeatureDiscovery").inputs["configurations"] == [
        {"key": "master.replicaCount", "value": "1"}
    ]
    assert {resource.type.rpartition(":")[2] for resource in run.resources} == {
        "OkeGpuAddons",
        "Addon",
        "Anchor",
        "Gate",
    }
    assert run.value == {"NodeFeatureDiscovery": "v1", "NvidiaGpuOperator": "v25.10.1"}
    assert run.invokes == run.warnings == []


def test_order_is_oracles_with_config_maps_before_and_own_objects_after():
    pool = {"apiVersion": "nv-ipam.nvidia.com/v1alpha1", "kind": "IPPool", "metadata": {"name": "rdma"}}
    network = {"admissionControllers": True, "vfShapeConfig": {"shapes": "x"}}
    run = deployed({"networkOperator": network}, pools=[SLICED], extraObjects=[pool])
    assert names(run) == ["CertManager", "NodeFeatureDiscovery", "NvidiaGpuOperator", "NvidiaNetworkOperator"]
    certificates, nfd, operator, network = run.of_type(ADDON)
    sharing, ready = run.one("ConfigMap", "gpu-plugin-config"), run.one("pulumi:index:Stash")
    chain = [certificates, nfd, operator, ready, network, run.one("IPPool")]
    assert all(earlier.urn in later.dependencies for earlier, later in pairwise(chain))
    assert sharing.urn in operator.dependencies
    assert {"key": "devicePlugin.config.name", "value": sharing.inputs["metadata"]["name"]} in operator.inputs[
        "configurations"
    ]
    (shapes,) = [each for each in run.of_type("ConfigMapPatch") if "data" in each.inputs]
    assert shapes.urn in network.dependencies


def test_namespaces_are_never_deleted_from_under_an_addon():
    run = deployed(pools=[SLICED])
    assert run.one("NamespacePatch").retain
    assert run.of_type("Namespace") == []


def test_objects_go_to_the_addons_own_cluster_unless_a_provider_is_chosen():
    run = deployed(pools=[SLICED])
    provider = run.one("pulumi:providers:kubernetes")
    assert (run.invokes[0].args["clusterId"], provider.inputs["kubeconfig"]) == (CLUSTER, "from OKE")
    assert {each.provider for each in run.resources if each.type.startswith("kubernetes:")} == {provider.urn}

    def program():
        opts = pulumi.ResourceOptions(providers=[k8s.Provider("mine", kubeconfig="mine")])
        gpu.OkeGpuAddons("gpu", {"okeAddons": {"clusterId": CLUSTER}, "pools": [SLICED]}, opts)

    run = mocks.run(program, outputs=states())
    assert run.one("ConfigMap").provider == run.one("pulumi:providers:kubernetes", "mine").urn
    assert run.invokes == deployed(pools=[SLICED], config={"kubernetes:context": "oke"}).invokes == []


@pytest.mark.parametrize(
    ("own", "settings", "waits"),
    [
        ({"networkOperator": {}}, {}, True),
        ({"networkOperator": {}}, {"wait": {"enabled": False}}, False),
        ({"networkOperator": {}}, {"toolkit": {"enabled": False}}, False),
        ({}, {"wait": {"enabled": True}}, True),
    ],
)
def test_the_wait_for_gpus(own, settings, waits):
    assert bool(deployed(own, **settings).of_type("pulumi:index:Stash")) == waits


@pytest.mark.parametrize("state", ["NEEDS_ATTENTION", "DELETED"])
def test_an_unhealthy_addon_fails_the_update_with_its_error_and_stops_the_next(state):
    created = []

    def answer(args):
        created.append(args.inputs["addonName"])
        return states(NodeFeatureDiscovery=state)[ADDON](args)

    with pytest.raises(ConfigError, match=f"NodeFeatureDiscovery is {state}. CrashLoop: The operator does not start."):
        deployed(outputs={ADDON: answer})
    assert created == ["NodeFeatureDiscovery"]


def test_a_preview_only_warns_of_it_so_that_the_correction_can_be_applied():
    run = deployed(outputs=states(NvidiaGpuOperator="NEEDS_ATTENTION"), preview=True)
    assert any("NEEDS_ATTENTION" in warning for warning in run.warnings)


def test_outputs_and_secrets_reach_an_argument():
    def program():
        env = [{"name": "TOKEN", "value": pulumi.Output.secret("hunter2")}]
        gpu.OkeGpuAddons(
            "gpu", {"okeAddons": {"clusterId": pulumi.Output.from_input(CLUSTER)}, "toolkit": {"env": env}}
        )

    addon = mocks.run(program, outputs=states()).of_type(ADDON)[1]
    assert addon.inputs["configurations"][1] == {"key": "toolkit.env", "value": '[{"name":"TOKEN","value":"hunter2"}]'}
    assert ("configurations", 1, "value") in addon.secrets
    assert addon.inputs["clusterId"] == CLUSTER


def test_an_existing_addon_is_taken_over_only_when_asked_but_for_okes_own_plugin():
    assert all(addon.inputs["overrideExisting"] for addon in deployed(takeOver=True).of_type(ADDON))
    plugin = deployed({"gpuPlugin": {"migStrategy": "mixed"}}, "OkeGpuPluginAddon", devicePlugin={"enabled": False})
    assert plugin.one(ADDON).inputs["overrideExisting"]
    assert plugin.one(ADDON).retain


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        ("OkeNfdAddon", ["NodeFeatureDiscovery"]),
        ("OkeGpuOperatorAddon", ["NvidiaGpuOperator"]),
        ("OkeNetworkOperatorAddon", ["CertManager", "NvidiaNetworkOperator"]),
    ],
)
def test_an_addon_alone(component, expected):
    run = deployed({"networkOperator": {"admissionControllers": True}}, component)
    assert names(run) == expected
    assert run.one(f"gpuop:index:{component}")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"driver": {"version": "580"}}, "driver.version: .*`GpuOperator`"),
        ({"own": {"clusterId": None}}, "okeAddons.clusterId"),
        ({"component": "OkeNetworkOperatorAddon"}, "okeAddons.networkOperator"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(ConfigError, match=words):
        deployed(**arguments)
