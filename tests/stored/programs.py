"""A program with every component. The files beside this one hold what it stored when commit a3ecd6d ran it."""

import pulumi

import pulumi_gpu_operator as gpu
from harness import mocks

FILES = {"data": {"a.conf": "x"}}
SLICED = {"name": "serve", "gpu": "A10", "nodeNames": ["node-2"], "sharing": {"timeSlicing": {"replicas": 4}}}
SPLIT = {"name": "split", "gpu": "A100-40GB", "nodeNames": ["node-3"], "sharing": {"mig": {"profiles": {"3g.20gb": 2}}}}
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mine"}, "stringData": {"k": "hunter-two"}}
ON = {"enabled": True}

OPERATORS = {
    "plain": {"version": "v26.7.0"},
    "older": {"version": "v24.6.2", "manage": {"namespace": "adopt", "crdsInState": True}},
    "gpu": {
        "version": "v26.7.0",
        "mirror": {"registry": "mirror.example.com", "login": {"username": "me", "password": "hunter-two"}},
        "driver": {"repoConfig": FILES, "secretEnvData": {"KEY": "hunter-two"}},
        "nvidiaDrivers": [{"name": "a", "nodeSelector": {"pool": "a"}, "kernelModuleConfig": FILES}],
        "pools": [{"name": "a", "gpu": "L4", "nodeNames": ["node-1"]}],
        "nfd": {"nodeFeatureRules": True},
        "extraObjects": [SECRET],
    },
    "shared": {"version": "v26.3.3", "pools": [SLICED, SPLIT], "dcgm": ON, "nodeStatusExporter": ON},
    "storage": {"version": "v26.7.0", "gds": ON, "gdrcopy": ON},
    "claims": {"version": "v26.7.0", "policyKind": "GPUCluster"},
    "machines": {
        "version": "v25.10.1",
        "sandboxWorkloads": ON,
        "kataManager": ON,
        "vgpuManager": {"enabled": True, "repository": "registry.example.com/nvidia", "version": "580.95.02"},
    },
    "kata": {"version": "v26.7.0", "pools": [{"name": "vms", "gpu": "H100-80GB", "workload": "confidential"}]},
}
CLOUDS = {
    "oke": (
        gpu.OkeGpuNodePool,
        "VM.GPU.A10.1",
        {
            "clusterId": "cluster",
            "compartmentId": "compartment",
            "subnetId": "subnet",
            "availabilityDomains": ["AD-1"],
            "kubernetesVersion": "v1.34.1",
            "imageId": "image",
        },
    ),
    "eks": (gpu.EksGpuNodePool, "g6.xlarge", {"clusterName": "cluster", "nodeRoleArn": "role", "subnetIds": ["a"]}),
    "gke": (gpu.GkeGpuNodePool, "g2-standard-24", {"cluster": "cluster", "zones": ["a", "b"]}),
    "aks": (gpu.AksGpuNodePool, "Standard_NC4as_T4_v3", {"resourceGroupName": "group", "clusterName": "cluster"}),
}


def every_component():
    for name, args in OPERATORS.items():
        gpu.GpuOperator(name, args)
    gpu.NodeFeatureDiscovery("nfd", {"release": "v26.7.0"})
    gpu.NvidiaDriver("own", {"name": "b", "release": "v26.7.0", "repoConfig": FILES})

    network = {"admissionControllers": True, "vfShapeConfig": {"shapes": "x"}}
    addons = {"clusterId": "cluster", "networkOperator": network}
    gpu.OkeGpuAddons("addons", {"okeAddons": addons, "pools": [SLICED], "extraObjects": [SECRET], "wait": ON})
    gpu.OkeGpuOperatorAddon("operator-addon", {"okeAddons": addons})
    gpu.OkeNfdAddon("nfd-addon", {"okeAddons": addons})
    gpu.OkeNetworkOperatorAddon("network-addon", {"okeAddons": addons})
    plugin = {"clusterId": "cluster", "gpuOperator": {"enabled": False}, "gpuPlugin": {}}
    gpu.OkeGpuPluginAddon("plugin-addon", {"okeAddons": plugin})

    for cloud, (component, shape, ids) in CLOUDS.items():
        pool = {"name": "gpus", "shape": shape, "nodes": 2, "cloud": {cloud: ids}}
        description = {"version": "v26.7.0", "platform": cloud, "pools": [pool]}
        component(f"{cloud}-alone", {"gpuOperator": description})
        gpu.deploy(cloud, description)


def registered():
    return mocks.run(
        every_component,
        invokes={"oci:ContainerEngine/getClusterKubeConfig:getClusterKubeConfig": {"content": "kubeconfig"}},
        outputs={
            "aws:ec2/launchTemplate:LaunchTemplate": {"latestVersion": 1},
            "oci:ContainerEngine/addon:Addon": {"state": "ACTIVE", "currentInstalledVersion": "v1"},
        },
    ).resources


def short_urn(resource):
    """Without the stack and the project."""
    return resource.urn.split("::", 2)[2]


def as_hook_inputs(stored):
    """A component's stored inputs as the engine hands them back."""
    return {key: pulumi.Output.secret(value) if key == "secrets" else value for key, value in stored.items()}
