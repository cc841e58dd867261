"""The cloud pools, through each SDK's own classes under mocks."""

import base64
import shlex
import shutil
import subprocess
import sys

import pytest

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.findings import ConfigError

IDS = {
    "oke": {
        "clusterId": "cluster",
        "compartmentId": "compartment",
        "subnetId": "subnet",
        "availabilityDomains": ["AD-1"],
        "kubernetesVersion": "1.34",
    },
    "eks": {"clusterName": "cluster", "nodeRoleArn": "role", "subnetIds": ["subnet"]},
    "gke": {"cluster": "cluster", "zones": ["a", "b"]},
    "aks": {"resourceGroupName": "group", "clusterName": "cluster"},
}
SHAPES = {"oke": "VM.GPU.A10.1", "eks": "g6.xlarge", "gke": "g2-standard-24", "aks": "Standard_NC4as_T4_v3"}
TYPES = {
    "oke": "oci:ContainerEngine/nodePool:NodePool",
    "eks": "aws:eks/nodeGroup:NodeGroup",
    "gke": "gcp:container/nodePool:NodePool",
    "aks": "azure-native:containerservice:AgentPool",
}
TEMPLATE = "aws:ec2/launchTemplate:LaunchTemplate"
IMAGES = {
    "older": "Oracle-Linux-8.10-Gen2-GPU-2025.05.19-0-OKE-1.34.1-764",
    "newest": "Oracle-Linux-8.10-Gen2-GPU-2025.08.31-0-OKE-1.34.1-1191",
    "ol7": "Oracle-Linux-7.9-Gen2-GPU-2025.09.30-0-OKE-1.34.1-1200",
    "no-gpu": "Oracle-Linux-8.10-2025.10.31-0-OKE-1.34.1-1300",
    "arm": "Oracle-Linux-8.10-aarch64-2025.10.31-0-OKE-1.34.1-1300",
    "next": "Oracle-Linux-8.10-Gen2-GPU-2025.11.30-0-OKE-1.35.0-1400",
    "not-oke": "Oracle-Linux-8.10-Gen2-GPU-2025.11.20-0",
}
SOURCES = [{"imageId": key, "sourceName": name, "sourceType": "IMAGE"} for key, name in IMAGES.items()]
MOCKS = {
    "invokes": {
        "oci:ContainerEngine/getNodePoolOption:getNodePoolOption": {"sources": SOURCES},
        "aws:eks/getCluster:getCluster": {"vpcConfig": {"vpcId": "vpc", "clusterSecurityGroupId": "sg-cluster"}},
    },
    "outputs": {TEMPLATE: {"latestVersion": 3}, "aws:ec2/placementGroup:PlacementGroup": {"name": "close-together"}},
}
TAINTS = ["team=ml:NoSchedule", "gpu:NoExecute"]
LABELS = {"gpuop/pool": "my-gpus"}
SCALED = {"autoscaling": {"maxNodes": 8}}


def described(where, own=None, cloud=None, settings=None, **pool):
    cloud = {where: IDS[where] | (own or {}), **(cloud or {})}
    pool = {"name": "my-gpus", "shape": SHAPES[where], "nodes": 2, "cloud": cloud, **pool}
    return {"platform": where, "pools": [{k: v for k, v in pool.items() if v is not None}], **(settings or {})}


def created(where, *arguments, **pool):
    def program():
        component = getattr(gpu, f"{where.title()}GpuNodePool")
        made = component("gpus", {"gpuOperator": described(where, *arguments, **pool)})
        return getattr(made, "autoscaler_nodes", None)

    return mocks.run(program, **MOCKS)


def sent(where, *arguments, **pool):
    return created(where, *arguments, **pool).one(TYPES[where]).inputs


def text(encoded):
    return base64.b64decode(encoded).decode()


def test_oke():
    run = created("oke", {"podSubnetIds": ["pods"]}, {"tags": {"team": "ml"}, "reservation": "kept"}, taints=TAINTS)
    inputs = run.one(TYPES["oke"]).inputs
    assert "/usr/libexec/oci-growfs -y" in text(inputs["nodeMetadata"].pop("user_data"))
    assert inputs == {
        "name": "my-gpus",
        "clusterId": "cluster",
        "compartmentId": "compartment",
        "kubernetesVersion": "v1.34.1",
        "nodeShape": "VM.GPU.A10.1",
        "nodeSourceDetails": {"sourceType": "IMAGE", "imageId": "newest", "bootVolumeSizeInGbs": "200"},
        "nodeConfigDetails": {
            "size": 2,
            "placementConfigs": [{"availabilityDomain": "AD-1", "subnetId": "subnet", "capacityReservationId": "kept"}],
            "nodePoolPodNetworkOptionDetails": {"cniType": "OCI_VCN_IP_NATIVE", "podSubnetIds": ["pods"]},
            "freeformTags": {"team": "ml"},
        },
        "initialNodeLabels": [{"key": "gpuop/pool", "value": "my-gpus"}],
        "nodeMetadata": {"kubelet-extra-args": "--register-with-taints=team=ml:NoSchedule,gpu:NoExecute"},
        "freeformTags": {"team": "ml"},
    }
    assert run.invokes[0].args == {"nodePoolOptionId": "cluster", "compartmentId": "compartment"}
    assert run.one(TYPES["oke"]).parent == run.one("gpuop:index:OkeGpuNodePool").urn


def test_oke_images():
    assert sent("oke", os="ol7.9")["nodeSourceDetails"]["imageId"] == "ol7"
    own = created("oke", {"imageId": "mine", "kubernetesVersion": "1.33.2"}, os="ubuntu24.04")
    assert (own.one(TYPES["oke"]).inputs["kubernetesVersion"], own.invokes) == ("v1.33.2", [])
    with pytest.raises(ConfigError, match=r"no GPU image.*imageId"):
        sent("oke", {"kubernetesVersion": "1.3"})


def test_oke_opts_out_of_its_plugin_only_where_the_operator_runs_one():
    opt_out = {"key": "oci.oraclecloud.com/disable-gpu-device-plugin", "value": "true"}
    assert opt_out in sent("oke", None, None, {"devicePlugin": {"enabled": True}})["initialNodeLabels"]
    assert opt_out not in sent("oke")["initialNodeLabels"]


def test_oke_rdma_and_preemptible():
    details = sent("oke", {"computeClusterId": "fabric"}, shape="bm.gpu.h100.8")
    assert (details["nodeConfigDetails"]["computeClusterId"], details["nodeShape"]) == ("fabric", "BM.GPU.H100.8")
    spot = sent("oke", None, {"spot": True})
    assert spot["nodeConfigDetails"]["placementConfigs"][0]["preemptibleNodeConfig"] == {
        "preemptionAction": {"type": "TERMINATE", "isPreserveBootVolume": False}
    }
    assert "kubelet-extra-args" not in spot["nodeMetadata"]


def test_okes_cloud_init_keeps_user_text_as_text(tmp_path):
    startup = "printf '%s' \"it's {here} \\$HOME\" >started # '; exit 1"
    own = {"startupScript": startup, "kubeletArgs": ["--node-labels=a;b|c"]}
    pool = created("oke", own, taints=TAINTS).one(TYPES["oke"])
    assert ("nodeMetadata", "user_data") in pool.secrets
    # The only programs within the script's reach are bash and this stand-in for the image's `oke`.
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    (tmp_path / "oke").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "oke").chmod(0o755)
    script = text(pool.inputs["nodeMetadata"]["user_data"]).replace("/usr/libexec/", f"{tmp_path}/")
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env={"PATH": str(tmp_path)}, capture_output=True, text=True, check=True
    )
    flags = "--register-with-taints=team=ml:NoSchedule,gpu:NoExecute --node-labels=a;b|c"
    assert done.stdout.splitlines() == ["bootstrap", "--kubelet-extra-args", flags]
    assert (tmp_path / "started").read_text() == "it's {here} $HOME"
    assert shlex.split(script.splitlines()[-2]) == ["bash", "/var/run/oke-init.sh", "--kubelet-extra-args", flags]


def test_stock_ubuntu_on_oke_installs_oracles_package_and_retries(tmp_path):
    own = {"imageId": "ubuntu", "kubernetesVersion": "v1.34.1"}
    script = text(sent("oke", own, os="ubuntu24.04", taints=TAINTS[:1])["nodeMetadata"]["user_data"])
    assert "oke_init_script" not in script
    # Stand-ins are all that the script can reach. Each fails once, and installing the package brings `oke`.
    once = 'echo "${0##*/} $*" >>calls; [ -e "$0.tried" ] || { : >"$0.tried"; exit 1; }'
    install = f'case "$*" in *install*) {shutil.which("mv")} packaged oke;; esac'
    for name, body in {"sleep": "", "apt-get": f"{once}\n{install}", "packaged": once}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "os-release").write_text("VERSION_CODENAME=noble")
    for folder in ("/usr/libexec/", "/etc/apt/sources.list.d/", "/etc/"):
        script = script.replace(folder, "./")
    subprocess.run([shutil.which("bash"), "-c", script], cwd=tmp_path, env={"PATH": str(tmp_path)}, check=True)
    assert (tmp_path / "oke-node.list").read_text().endswith("/ubuntu-noble/kubernetes-1.34 stable main\n")
    assert (tmp_path / "calls").read_text().splitlines() == [
        *["apt-get update --error-on=any"] * 2,
        "apt-get -o DPkg::Lock::Timeout=300 install -y oci-oke-node-all-1.34.1",
        *["oke bootstrap --kubelet-extra-args --register-with-taints=team=ml:NoSchedule"] * 2,
    ]


def test_eks():
    run = created("eks", None, {"spot": True, "diskSize": 300}, taints=TAINTS)
    assert run.one(TYPES["eks"]).inputs == {
        "clusterName": "cluster",
        "nodeRoleArn": "role",
        "subnetIds": ["subnet"],
        "amiType": "AL2023_x86_64_NVIDIA",
        "instanceTypes": ["g6.xlarge"],
        "capacityType": "SPOT",
        "launchTemplate": {"id": "gpus-id", "version": "3"},
        "scalingConfig": {"desiredSize": 2, "minSize": 2, "maxSize": 2},
        "labels": LABELS,
        "taints": [{"key": "team", "value": "ml", "effect": "NO_SCHEDULE"}, {"key": "gpu", "effect": "NO_EXECUTE"}],
    }
    disk = {"volumeSize": 300, "volumeType": "gp3", "encrypted": "true", "deleteOnTermination": "true"}
    assert run.one(TEMPLATE).inputs == {
        "blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": disk}],
        "metadataOptions": {"httpTokens": "required", "httpPutResponseHopLimit": 2},
    }


def test_eks_images():
    run = created("eks", None, None, {"platform": "eks-bottlerocket"}, shape="g5g.xlarge")
    assert run.one(TYPES["eks"]).inputs["amiType"] == "BOTTLEROCKET_ARM_64_NVIDIA"
    assert run.one(TEMPLATE).inputs["blockDeviceMappings"][0]["deviceName"] == "/dev/xvdb"
    own = {"imageId": "ami-1", "clusterName": "a; b"}
    run = created("eks", own, None, {"platform": "eks-ubuntu"}, taints=TAINTS[:1], os="ubuntu24.04")
    assert "amiType" not in run.one(TYPES["eks"]).inputs
    assert run.one(TEMPLATE).inputs["imageId"] == "ami-1"
    assert shlex.split(text(run.one(TEMPLATE).inputs["userData"]).splitlines()[-1]) == [
        *("/etc/eks/bootstrap.sh", "a; b"),
        *("--kubelet-extra-args", "--register-with-taints=team=ml:NoSchedule"),
    ]


def test_eks_capacity_block():
    run = created("eks", {"capacityBlock": True}, {"reservation": "cr-1"}, shape="p5.48xlarge")
    template, group = run.one(TEMPLATE).inputs, run.one(TYPES["eks"]).inputs
    assert template["capacityReservationSpecification"] == {
        "capacityReservationTarget": {"capacityReservationId": "cr-1"}
    }
    assert (template["instanceType"], template["instanceMarketOptions"]) == (
        "p5.48xlarge",
        {"marketType": "capacity-block"},
    )
    assert (group["capacityType"], group.get("instanceTypes")) == ("CAPACITY_BLOCK", None)


def test_gke():
    assert sent("gke", {"location": "us-central1"}, {"reservation": "kept"}, taints=TAINTS) == {
        "name": "my-gpus",
        "cluster": "cluster",
        "location": "us-central1",
        "nodeLocations": ["a", "b"],
        "nodeCount": 1,
        "nodeConfig": {
            "machineType": "g2-standard-24",
            "imageType": "COS_CONTAINERD",
            "diskSizeGb": 200,
            "guestAccelerators": [
                {"type": "nvidia-l4", "count": 2, "gpuDriverInstallationConfig": {"gpuDriverVersion": "DEFAULT"}}
            ],
            "labels": LABELS,
            "taints": [
                {"key": "team", "value": "ml", "effect": "NO_SCHEDULE"},
                {"key": "gpu", "value": "", "effect": "NO_EXECUTE"},
            ],
            "reservationAffinity": {
                "consumeReservationType": "SPECIFIC_RESERVATION",
                "key": "compute.googleapis.com/reservation-name",
                "values": ["kept"],
            },
        },
    }


@pytest.mark.parametrize(
    ("settings", "image"),
    [({"platform": "gke-ubuntu"}, "UBUNTU_CONTAINERD"), ({"devicePlugin": {"enabled": True}}, "COS_CONTAINERD")],
)
def test_gke_never_asks_for_its_driver_on_nodes_that_opt_out_of_its_plugin(settings, image):
    node = sent("gke", None, {"spot": True}, settings, shape="n1-standard-8", gpu="T4", gpusPerNode=1)["nodeConfig"]
    assert (node["imageType"], node["spot"]) == (image, True)
    assert node["labels"]["gke-no-default-nvidia-gpu-device-plugin"] == "true"
    off = {"gpuDriverVersion": "INSTALLATION_DISABLED"}
    assert node["guestAccelerators"] == [{"type": "nvidia-tesla-t4", "count": 1, "gpuDriverInstallationConfig": off}]


def test_aks():
    assert sent("aks", {"subnetId": "subnet", "zones": ["1"]}, {"spot": True}, taints=TAINTS[:1]) == {
        "agentPoolName": "mygpus",
        "resourceGroupName": "group",
        "resourceName": "cluster",
        "mode": "User",
        "vmSize": "Standard_NC4as_T4_v3",
        "osType": "Linux",
        "osSKU": "Ubuntu",
        "osDiskSizeGB": 200,
        "gpuProfile": {"driver": "None"},
        "count": 2,
        "enableAutoScaling": False,
        "availabilityZones": ["1"],
        "vnetSubnetID": "subnet",
        "nodeLabels": LABELS,
        "nodeTaints": ["team=ml:NoSchedule", "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"],
        "scaleSetPriority": "Spot",
        "scaleSetEvictionPolicy": "Delete",
        "spotMaxPrice": -1,
    }
    hosts = sent("aks", None, {"reservation": "kept"}, {"driver": {"enabled": False}, "toolkit": {"enabled": False}})
    assert (hosts["gpuProfile"], hosts["capacityReservationGroupID"]) == ({"driver": "Install"}, "kept")


@pytest.mark.parametrize(
    ("where", "count", "expected"),
    [
        ("oke", "nodeConfigDetails.size", {}),
        ("eks", "scalingConfig.desiredSize", {"scalingConfig": {"desiredSize": 0, "minSize": 0, "maxSize": 8}}),
        ("gke", "nodeCount", {"initialNodeCount": 0, "autoscaling": {"totalMinNodeCount": 0, "totalMaxNodeCount": 8}}),
        ("aks", "count", {"count": 0, "enableAutoScaling": True, "minCount": 0, "maxCount": 8}),
    ],
)
def test_autoscaling_from_zero_leaves_the_count_to_the_autoscaler(where, count, expected):
    run = created(where, None, SCALED, nodes=None)
    pool = run.one(TYPES[where])
    assert {key: pool.inputs[key] for key in expected} == expected
    assert count in pool.request.ignoreChanges
    assert count not in created(where).one(TYPES[where]).request.ignoreChanges
    assert run.value == ("0:8:gpus-id" if where == "oke" else None)


@pytest.mark.parametrize("where", list(IDS))
def test_the_operator_tolerates_what_the_pool_is_tainted_with_and_comes_after_it(where):
    run = mocks.run(lambda: gpu.deploy("gpu", described(where, None, {"spot": True}, taints=TAINTS)) and None, **MOCKS)
    tolerated = {each["key"] for each in run.one("ClusterPolicy").inputs["spec"]["daemonsets"]["tolerations"]}
    theirs = {"oke": {"oci.oraclecloud.com/oke-is-preemptible"}, "aks": {"kubernetes.azure.com/scalesetpriority"}}
    assert tolerated == {"nvidia.com/gpu", "team", "gpu", *theirs.get(where, ())}
    assert run.one(TYPES[where], "gpu-my-gpus").urn in run.one("gpuop:index:GpuOperator").dependencies


def test_an_unlisted_shape_needs_its_gpu_and_an_amd_one_is_refused():
    assert sent("oke", shape="BM.GPU.NEXT.8", gpu="B300", gpusPerNode=8)["nodeShape"] == "BM.GPU.NEXT.8"
    with pytest.raises(ConfigError, match="gpu"):
        sent("oke", shape="BM.GPU.NEXT.8")
    with pytest.raises(ConfigError, match="AMD"):
        sent("oke", shape="BM.GPU.MI300X.8")


def test_the_pool_must_be_one_of_the_description_on_that_cloud():
    with pytest.raises(ConfigError, match="Choose one of my-gpus"):
        mocks.run(lambda: gpu.EksGpuNodePool("gpus", {"gpuOperator": described("eks"), "pool": "other"}))
    with pytest.raises(ConfigError, match=r"cloud\.aks"):
        mocks.run(lambda: gpu.AksGpuNodePool("gpus", {"gpuOperator": described("eks")}))


def test_a_missing_sdk_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pulumi_azure_native", None)
    with pytest.raises(ConfigError, match=r"clone.*pip install .\.\[azure\]"):
        sent("aks")


def test_no_sdk_is_imported_until_it_is_used():
    sdks = "{'pulumi_oci', 'pulumi_aws', 'pulumi_gcp', 'pulumi_azure_native'}"
    program = f"import sys, pulumi_gpu_operator as gpu; gpu.OkeGpuAddons, gpu.deploy; print({sdks} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_gkes_arm_taint_is_tolerated_and_left_to_gke():
    run = mocks.run(lambda: gpu.deploy("gpu", described("gke", shape="a4x-highgpu-4g")) and None, **MOCKS)
    toleration = {"key": "kubernetes.io/arch", "operator": "Equal", "value": "arm64", "effect": "NoSchedule"}
    assert toleration in run.one("ClusterPolicy").inputs["spec"]["daemonsets"]["tolerations"]
    assert toleration in run.one("DaemonSet").inputs["spec"]["template"]["spec"]["tolerations"]
    assert "taints" not in run.one(TYPES["gke"]).inputs["nodeConfig"]


def test_aks_gets_the_ubuntu_that_the_pool_names():
    assert [sent("aks", os=os)["osSKU"] for os in ("ubuntu22.04", "ubuntu24.04")] == ["Ubuntu2204", "Ubuntu2404"]
    assert sent("aks", {"osSku": "Ubuntu"}, os="ubuntu22.04")["osSKU"] == "Ubuntu"


def test_the_autoscaler_is_told_what_an_empty_pool_would_advertise():
    renamed = {"timeSlicing": {"replicas": 4, "renameByDefault": True}}
    hint, label = "k8s.io/cluster-autoscaler/node-template/resources/", "k8s.amazonaws.com/accelerator"
    run = created("eks", None, SCALED, sharing=renamed)
    group = run.one(TYPES["eks"]).inputs
    assert group["tags"] == {f"{hint}nvidia.com/gpu": "0", f"{hint}nvidia.com/gpu.shared": "4"}
    # With the label, the autoscaler would take a node without nvidia.com/gpu for one that never starts.
    assert label not in group["labels"]
    assert run.one(TEMPLATE).inputs == created("eks").one(TEMPLATE).inputs
    whole = sent("eks", None, SCALED)
    assert (label in whole["labels"], "tags" in whole) == (True, False)
    tags = sent("aks", None, SCALED, sharing=renamed)["tags"]
    assert tags["k8s.io_cluster-autoscaler_node-template_resources_nvidia.com_gpu.shared"] == "4"


def test_an_eks_node_group_with_efa():
    efa = {"shape": "p5.48xlarge", "fabric": {"type": "efa"}}
    run = created("eks", **efa)
    template = run.one(TEMPLATE).inputs
    interfaces = template["networkInterfaces"]
    assert [(each["networkCardIndex"], each["deviceIndex"], each["interfaceType"]) for each in interfaces] == [
        (0, 0, "interface"),
        (0, 1, "efa-only"),
        *((card, 0, "efa-only") for card in range(1, 32)),
    ]
    assert {tuple(each["securityGroups"]) for each in interfaces} == {("sg-cluster", "gpus-efa-id")}
    assert template["placement"] == {"groupName": "close-together"}
    assert run.one("PlacementGroup").inputs == {"strategy": "cluster"}
    group, itself = run.one("SecurityGroup").inputs, [{"protocol": "-1", "fromPort": 0, "toPort": 0, "self": True}]
    assert (group["vpcId"], group["ingress"], group["egress"]) == ("vpc", itself, itself)

    run = created("eks", {"capacityBlock": True, "securityGroupIds": ["mine"]}, {"reservation": "cr-1"}, **efa)
    template = run.one(TEMPLATE).inputs
    assert not run.of_type("PlacementGroup") and not {"placement", "vpcSecurityGroupIds"} & template.keys()
    assert template["networkInterfaces"][0]["securityGroups"] == ["mine", "gpus-efa-id"]


def test_a_gke_pool_with_rdma():
    own = {"zones": ["a"], "placementPolicy": "rack"}
    pool = sent("gke", own, shape="a4x-highgpu-4g", fabric={"type": "roce"})
    assert pool["networkConfig"] == {"acceleratorNetworkProfile": "auto"}
    assert pool["placementPolicy"] == {"type": "COMPACT", "policyName": "rack"}
    assert pool["nodeConfig"]["gvnic"] == {"enabled": True}
    assert pool["nodeConfig"]["labels"]["cloud.google.com/gke-networking-dra-driver"] == "true"
