"""From the model to the add-ons' arguments."""

import json
import re

import pytest

from harness import reference
from pulumi_gpu_operator.clouds.oke.addon_facts import ADDONS
from pulumi_gpu_operator.core.model.fields import shape_at
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.render.oke_addons import addon_objects, addon_requests
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

GPU, NETWORK, NFD = "NvidiaGpuOperator", "NvidiaNetworkOperator", "NodeFeatureDiscovery"
SRIOV_SELECTOR = "sriov-network-operator.operator.sriovOperatorConfig.configDaemonNodeSelectors"
H100 = {"name": "train", "shape": "BM.GPU.H100.8", "nodes": 2}
A10 = {"name": "serve", "shape": "VM.GPU.A10.1", "nodes": 2}


def configured(tree):
    return resolve(GpuOperatorArgs.from_tree({"okeAddons": {}, **tree}))


def arguments(tree):
    requests = addon_requests(configured(tree))
    return {each["addonName"]: {pair["key"]: pair["value"] for pair in each["configurations"]} for each in requests}


def serious(tree):
    return [finding for finding in check(configured(tree)) if finding.severity != "info"]


def test_with_nothing_set_nfd_comes_first_and_the_standalone_plugin_goes():
    assert addon_requests(resolve(GpuOperatorArgs())) == [
        {"addonName": NFD, "configurations": [{"key": "master.replicaCount", "value": "1"}]},
        {
            "addonName": GPU,
            "version": "v25.10.1",
            "configurations": [{"key": "disableNvidiaGpuPlugin", "value": "true"}],
        },
    ]
    assert serious({}) == serious({"platform": "oke", "okeAddons": {"networkOperator": {}}}) == []
    assert addon_objects(configured({})) == {}


@pytest.mark.parametrize(
    ("tree", "release", "sent", "cdi"),
    [
        ({}, "v25.10.1", "v25.10.1", True),
        ({"version": "25.10.0"}, "v25.10.0", "v25.10.0", True),
        ({"okeAddons": {"gpuOperator": {"version": "v25.3.3"}}}, "v25.3.3", "v25.3.3", False),
        ({"okeAddons": {"gpuOperator": {"version": "auto"}}}, "v25.10.1", None, True),
    ],
)
def test_what_is_judged_is_what_oracle_runs(tree, release, sent, cdi):
    config = configured(tree)
    assert (config.release.version, addon_requests(config)[-1].get("version")) == (release, sent)
    assert (config["platform"], config["cdi.enabled"]) == ("oke", cdi)
    on = {operand for operand in ("driver", "toolkit", "devicePlugin", "migManager", "dcgm") if config.deploys(operand)}
    assert on == {"toolkit", "devicePlugin"}
    assert serious(tree) == []


def test_every_argument_has_a_place_in_the_model():
    counts = {name: len(addon.arguments) for name, addon in ADDONS.items()}
    assert counts == {GPU: 44, NETWORK: 16, NFD: 17, "NvidiaGpuPlugin": 8 + 5, "CertManager": 6}
    places = [argument.at for addon in ADDONS.values() for argument in addon.arguments.values()]
    assert len(set(places)) == len(places)
    assert [at for at in places if shape_at(GpuOperatorArgs, at) is None] == []


@reference.needs_reference
def test_keys_are_spelt_as_on_oracles_pages():
    page = (reference.REFERENCE / "reference/oke-network-operator-addon.txt").read_text()
    specific = page.split("Specific to this Cluster Add-on")[1].split("Large Cluster Considerations")[0]
    assert {line.split()[0] for line in specific.splitlines() if " Optional" in line and "Key (" not in line} == set(
        ADDONS[NETWORK].arguments
    )
    sections = (reference.REFERENCE / "facts/oke-addons.md").read_text().split("\n## ")
    for name in (GPU, NFD, "NvidiaGpuPlugin"):
        section = next(text for text in sections if f"`{name}`: all" in text)
        listed = {key for cell in re.findall(r"^\| (`.*?) \|", section, re.M) for key in re.findall("`(.*?)`", cell)}
        assert listed <= set(ADDONS[name].arguments)
        assert len(listed) == int(re.search(r"all (\d+) keys", section)[1])


def test_oracles_own_stack_comes_out_key_for_key():
    # What github.com/oracle-quickstart/oci-hpc-oke sends by default, at 61d210a.
    sources = {
        "hostname": "__meta_kubernetes_pod_node_name",
        "instance_shape": "__meta_kubernetes_node_label_node_kubernetes_io_instance_type",
        "host_serial_number": "__meta_kubernetes_node_label_oci_oraclecloud_com_host_serial_number",
        "oci_name": "__meta_kubernetes_node_label_displayName",
    }
    relabelings = [{"action": "replace", "sourceLabels": [label], "targetLabel": to} for to, label in sources.items()]
    variables = {
        "PASS_DEVICE_SPECS": "true",
        "FAIL_ON_INIT_ERROR": "true",
        "DEVICE_LIST_STRATEGY": "cdi-cri",
        "DEVICE_ID_STRATEGY": "uuid",
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "all",
    }
    plugin_env = [{"name": name, "value": value} for name, value in variables.items()]
    tree = {
        "okeAddons": {
            "gpuOperator": {"skipNodeFeatureDiscoveryDependencyCheck": False},
            "networkOperator": {
                "sriov": {"enabled": True},
                "nicClusterPolicy": {
                    "tolerations": [{"key": key, "operator": "Exists"} for key in ("nvidia.com/gpu", "amd.com/gpu")]
                },
            },
        },
        "cdi": {"enabled": True, "default": True},
        "daemonsets": {"rollingUpdate": {"maxUnavailable": "10%"}},
        "dcgm": {"enabled": True},
        "dcgmExporter": {
            "enabled": True,
            "service": {"internalTrafficPolicy": "Cluster"},
            "serviceMonitor": {
                "enabled": False,
                "interval": "15s",
                "honorLabels": False,
                "additionalLabels": {"release": "kube-prometheus-stack"},
                "relabelings": relabelings,
            },
            "config": {"name": "metrics-config"},
            "env": [{"name": "DCGM_EXPORTER_COLLECTORS", "value": "/etc/dcgm-exporter/dcgm-metrics.csv"}],
        },
        "devicePlugin": {"enabled": True, "mps": {"root": "/run/nvidia/mps"}, "env": plugin_env},
        "toolkit": {"enabled": True, "installDir": "/usr/local/nvidia"},
        "operator": {"logging": {"level": "info"}},
        "hostPaths": {"rootFS": "/", "driverInstallDir": "/run/nvidia/driver"},
        "migManager": {"enabled": False},
        "mig": {"strategy": "single"},
    }
    assert arguments(tree) == {
        NFD: {"master.replicaCount": "1"},
        GPU: {
            "cdi.default": "true",
            "cdi.enabled": "true",
            "daemonsets.rollingUpdate.maxUnavailable": "10%",
            "dcgm.enabled": "true",
            "dcgmExporter.config.name": "metrics-config",
            "dcgmExporter.enabled": "true",
            "dcgmExporter.env": '[{"name":"DCGM_EXPORTER_COLLECTORS","value":"/etc/dcgm-exporter/dcgm-metrics.csv"}]',
            "dcgmExporter.service.internalTrafficPolicy": "Cluster",
            "dcgmExporter.serviceMonitor.additionalLabels": '{"release":"kube-prometheus-stack"}',
            "dcgmExporter.serviceMonitor.enabled": "false",
            "dcgmExporter.serviceMonitor.honorLabels": "false",
            "dcgmExporter.serviceMonitor.interval": "15s",
            "dcgmExporter.serviceMonitor.relabelings": json.dumps(relabelings, separators=(",", ":")),
            "devicePlugin.enabled": "true",
            "devicePlugin.env": json.dumps(plugin_env, separators=(",", ":")),
            "devicePlugin.mps.root": "/run/nvidia/mps",
            "disableNvidiaGpuPlugin": "true",
            "hostPaths.driverInstallDir": "/run/nvidia/driver",
            "hostPaths.rootFS": "/",
            "mig.strategy": "single",
            "migManager.enabled": "false",
            "operator.logging.level": "info",
            "skipNodeFeatureDiscoveryDependencyCheck": "false",
            "toolkit.enabled": "true",
            "toolkit.installDir": "/usr/local/nvidia",
        },
        NETWORK: {
            "nicClusterPolicy.tolerations": (
                '[{"key":"nvidia.com/gpu","operator":"Exists"},{"key":"amd.com/gpu","operator":"Exists"}]'
            ),
            "sriovNetworkOperator.enabled": "true",
        },
    }
    assert [finding for finding in serious(tree) if finding.severity == "error"] == []


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        ({"driver": {"version": "580.105.08"}}, "driver.version"),
        ({"driver": {"enabled": True}}, "driver.enabled"),
        ({"mirror": {"registry": "registry.example.com"}}, "mirror.registry"),
        ({"proxy": {"https": "http://proxy.example.com:3128"}}, "proxy.https"),
        ({"toolkit": {"version": "v1.18.1"}}, "toolkit.version"),
        ({"gfd": {"enabled": False}}, "gfd.enabled"),
        ({"gds": {"enabled": True}}, "gds.enabled"),
        ({"namespace": "gpu"}, "namespace"),
        ({"platform": "rke2"}, "platform"),
        ({"operator": {"nodeSelector": {"role": "system"}}}, "operator.nodeSelector.role"),
        ({"operator": {"tolerations": []}}, "operator.tolerations"),
        ({"devicePlugin": {"config": {"name": "mine", "default": "any"}}}, "devicePlugin.config.default"),
        ({"nfd": {"gc": {"replicaCount": 2}}}, "nfd.gc.replicaCount"),
        ({"nvidiaDrivers": [{"name": "a"}]}, "nvidiaDrivers"),
        ({"unset": ["operator.resources.limits.cpu"]}, "unset"),
        ({"pools": [{**A10, "driver": {"version": "570"}}]}, "pools[0].driver"),
        ({"okeAddons": {"gpuOperator": {"enabled": False}}, "dcgm": {"enabled": True}}, "dcgm.enabled"),
    ],
)
def test_a_setting_with_no_argument_is_an_error_at_its_path(tree, path):
    (finding,) = [finding for finding in serious(tree) if finding.rule == "addon-cannot-honour"]
    assert (finding.severity, finding.path) == ("error", path)
    assert "`GpuOperator`" in finding.fix


def test_saying_what_the_addon_does_anyway_is_no_error():
    tree = {"namespace": "gpu-operator", "driver": {"enabled": False}, "gfd": {"enabled": True}, "gds": {}}
    assert serious(tree | {"operator": {"runtimeClass": "nvidia"}}) == []


def test_pools_yield_tolerations_sharing_and_sriov_for_one_pool():
    tree = {
        "okeAddons": {"networkOperator": {"sriov": {"enabled": True, "pools": ["train"]}}},
        "pools": [
            {**H100, "taints": ["team=ml:NoSchedule"], "sharing": {"mig": {"profiles": {"3g.40gb": 2}}}},
            {**A10, "sharing": {"timeSlicing": {"replicas": 4}}},
        ],
    }
    sent, config = arguments(tree), configured(tree)

    def tolerated(addon, key):
        return [toleration["key"] for toleration in json.loads(sent[addon][key])]

    assert tolerated(GPU, "daemonsets.tolerations") == ["nvidia.com/gpu", "team"]
    assert tolerated(NETWORK, "nicClusterPolicy.tolerations") == ["nvidia.com/gpu", "team"]
    assert tolerated(NFD, "worker.tolerations") == ["team"]
    assert json.loads(sent[NETWORK][SRIOV_SELECTOR]) == {
        "beta.kubernetes.io/os": "linux",
        "network.nvidia.com/operator.mofed.wait": "false",
        "gpuop/sriov": "true",
    }
    assert [pool["labels"].get("gpuop/sriov") for pool in config["pools"]] == ["true", None]
    assert sent[GPU]["migManager.enabled"] == "true"
    made = {item["metadata"]["name"] for item in addon_objects(config).values()}
    assert made == {"gpu-operator", sent[GPU]["migManager.config.name"], sent[GPU]["devicePlugin.config.name"]}
    assert [finding for finding in serious(tree) if finding.severity == "error"] == []


def test_infrastructure_places_what_can_be_placed_and_says_what_cannot():
    tree = {
        "okeAddons": {"networkOperator": {}},
        "infrastructure": {"nodeSelector": {"role": "system"}, "taints": ["system:NoSchedule"]},
    }
    sent = arguments(tree)
    assert sent[NETWORK]["operator.nodeSelectors"] == '{"role":"system"}'
    assert '{"key":"role","operator":"In","values":["system"]}' in sent[NFD]["master.affinity"]
    for addon, key in ((NFD, "master.tolerations"), (NETWORK, "nicClusterPolicy.deploymentTolerations")):
        assert '"system"' in sent[addon][key]
    assert [(finding.rule, finding.severity) for finding in serious(tree)] == [("addon-placement", "warning")]


def test_a_webhook_brings_cert_manager_first_unless_it_is_there():
    tree = {"okeAddons": {"networkOperator": {"admissionControllers": True}}}
    assert list(arguments(tree)) == ["CertManager", NFD, GPU, NETWORK]
    assert list(arguments({**tree, "cluster": {"installed": {"certManager": True}}})) == [NFD, GPU, NETWORK]


def test_vf_shapes_as_content_replace_the_addons_own():
    tree = {"okeAddons": {"networkOperator": {"vfShapeConfig": {"shapes.yaml": "a: 1\n"}}}}
    assert arguments(tree)[NETWORK] == {"customizeVfCreationConfigMap": "true"}
    files = addon_objects(configured(tree))["vf-shape-config"]
    assert files["metadata"] == {"name": "vf-shape-config", "namespace": "nvidia-network-operator"}
    assert files["data"] == {"shapes.yaml": "a: 1\n"}
