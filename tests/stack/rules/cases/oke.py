GPU = {"name": "train", "shape": "BM.GPU.H100.8", "nodes": 2}
SMALL = {"name": "serve", "shape": "VM.GPU.A10.1", "nodes": 2}
TAINTED = {**GPU, "taints": ["team=ml:NoSchedule"]}
TEAM = [{"key": "team", "operator": "Exists"}]
AS_WRITTEN = {"derive": False, "origin": "addon"}
NO_NFD = {"nfd": {"enabled": False}}


def gpu(**own):
    return {"okeAddons": {"gpuOperator": own}}


def network(**own):
    return {"okeAddons": {"networkOperator": own}}


def sriov(**own):
    return network(sriov={"enabled": True, **own})


def installed(**facts):
    return {"cluster": {"installed": facts}}


def requiring(key, *values):
    terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


CDI = {**gpu(), "cdi": {"default": True}}
SYSTEM = {"infrastructure": {"nodeSelector": {"role": "system"}, "taints": ["team=ops:NoSchedule"]}}
WAIT = {"network.nvidia.com/operator.mofed.wait": "false"}
LARGE = {"pools": [{**GPU, "nodes": 500}]}

CASES = [
    ("addon-cannot-honour", {**gpu(), "driver": {"version": "580"}}, {**gpu(), "driver": {"enabled": False}}),
    ("addon-cannot-honour", {**gpu(), "pools": [{**GPU, "workload": "kata"}]}, {**gpu(), "pools": [TAINTED]}),
    ("addon-placement", {**gpu(), **SYSTEM}, gpu()),
    ("addon-version", {**gpu(), "version": "v26.7.0"}, {**gpu(), "version": "v25.10.0"}),
    ("addon-version", network(version="v24.1.0"), network(version="25.7.0")),
    ("addon-version", {**gpu(version="v25.3.4"), "version": "v25.10.1"}, gpu(version="v25.3.4")),
    ("addon-argument-not-used", gpu(arguments={"affinity": "{}"}), gpu(arguments={"numOfReplicas": "1"})),
    ("addon-argument-not-used", network(arguments={"tolerations": "[]"}), network(tolerations=[])),
    ("addon-argument-unknown", gpu(arguments={"dcgm.resources": "{}"}), gpu()),
    ("addon-argument-unknown", gpu(arguments={"dcgm.enabled": "true"}), {**gpu(), "dcgm": {"enabled": True}}),
    ("addon-needs-nfd", {**gpu(), **NO_NFD, **installed(nfd=False)}, {**gpu(), **NO_NFD, **installed(nfd=True)}),
    ("addon-needs-nfd", {**network(), **NO_NFD}, network()),
    ("addon-checks-for-nfd", gpu(skipNodeFeatureDiscoveryDependencyCheck=True), gpu()),
    ("addon-one-device-plugin", gpu(disableNvidiaGpuPlugin=False), gpu()),
    (
        "addon-one-device-plugin",
        {**gpu(disableNvidiaGpuPlugin=True), "devicePlugin": {"enabled": False}},
        {**gpu(), "devicePlugin": {"enabled": False}},
    ),
    (
        "addon-one-device-plugin",
        {"okeAddons": {"gpuPlugin": {}}},
        {"okeAddons": {"gpuPlugin": {}}, "devicePlugin": {"enabled": False}},
    ),
    (
        "addon-cdi-strategy",
        CDI,
        {**CDI, "devicePlugin": {"env": [{"name": "DEVICE_LIST_STRATEGY", "value": "cdi-cri"}]}},
    ),
    (
        "addon-rdma-driver",
        {**network(), "driver": {"rdma": {"enabled": True}}},
        {**network(), "driver": {"rdma": {"enabled": True, "useHostMofed": True}}},
    ),
    ("addon-pinned", gpu(version="auto"), gpu()),
    ("network-operator-placement", network(), {**network(), **SYSTEM}),
    (
        "network-operator-placement",
        {**network(nodeSelectors={"gpuop/pool": "train"}), "pools": [GPU]},
        {**network(nodeSelectors={"role": "system"}), "pools": [GPU]},
    ),
    (
        "network-operator-schedulable",
        network(nodeSelectors={"role": "system"}, affinity=requiring("role", "edge")),
        network(nodeSelectors={"role": "system"}, affinity=requiring("role", "edge", "system")),
    ),
    (
        "network-operator-schedulable",
        {**network(nodeSelectors={"role": "system"}), **SYSTEM},
        {**network(nodeSelectors={"role": "system"}, tolerations=TEAM), **SYSTEM},
        AS_WRITTEN,
    ),
    (
        "network-operator-affinity",
        network(affinity=requiring("kubernetes.io/hostname", "a")),
        network(affinity=requiring("role", "system")),
    ),
    (
        "network-tolerates-pools",
        {**network(), "pools": [TAINTED]},
        {**network(nicClusterPolicy={"tolerations": TEAM}), "pools": [TAINTED]},
        AS_WRITTEN,
    ),
    (
        "network-tolerations-consistent",
        {**network(), "pools": [TAINTED]},
        {**network(tolerations=TEAM), "pools": [TAINTED]},
        AS_WRITTEN,
    ),
    ("network-operator-sizing", {**network(), **LARGE}, {**network(resources={"limits": {"memory": "1Gi"}}), **LARGE}),
    ("network-operator-sizing", network(resources={"limits": {"cpu": "50m"}}), {**network(), "pools": [GPU]}),
    (
        "network-cni-directories",
        network(cniBinDirectory="/etc/cni/net.d/"),
        network(cniBinDirectory="/usr/libexec/cni"),
    ),
    ("network-cni-defaults", network(cniNetworkDirectory="/etc/cni"), network(cniBinDirectory="/opt/cni/bin/")),
    ("network-admission-controllers", network(), network(admissionControllers=True)),
    (
        "network-admission-controllers",
        network(admissionControllers=True, sriov={"enabled": True}),
        network(admissionControllers=True, sriov={"enabled": True, "admissionControllers": True}),
    ),
    (
        "network-needs-cert-manager",
        {**sriov(admissionControllers=True), **installed(certManager=False)},
        {**sriov(admissionControllers=True), **installed(certManager=True)},
        AS_WRITTEN,
    ),
    ("sriov-settings-unused", network(vfCreationMode="sriovNetworkOperator"), network()),
    ("sriov-settings-unused", network(sriov={"resourcePrefix": "example.com"}), sriov(resourcePrefix="example.com")),
    ("sriov-pools-exist", {**sriov(pools=["trian"]), "pools": [GPU]}, {**sriov(pools=["train"]), "pools": [GPU]}),
    ("sriov-pools-exist", {**sriov(pools=["serve"]), "pools": [SMALL]}, {**sriov(), "pools": [SMALL]}),
    ("sriov-where-needed", {**sriov(), "pools": [SMALL]}, {**sriov(), "pools": [SMALL, GPU]}),
    ("sriov-resource-prefix", sriov(resourcePrefix="example.com"), sriov(resourcePrefix="nvidia.com")),
    ("sriov-selector-scope", sriov(), {**sriov(pools=["train"]), "pools": [GPU]}),
    (
        "sriov-selector-scope",
        sriov(configDaemonNodeSelectors={"rdma": "true"}),
        sriov(configDaemonNodeSelectors={"rdma": "true", **WAIT}),
    ),
    (
        "sriov-selects-pools",
        {**sriov(pools=["train"], configDaemonNodeSelectors={"gpuop/pool": "serve"}), "pools": [GPU, SMALL]},
        {**sriov(pools=["train"], configDaemonNodeSelectors={"gpuop/pool": "train"}), "pools": [GPU, SMALL]},
    ),
    ("vf-creation-mode", sriov(), network(sriov={"enabled": True}, vfCreationMode="sriovNetworkOperator")),
    (
        "vf-shape-config",
        network(vfShapeConfig={"shapes": "x"}, customizeVfCreationConfigMap=False),
        network(vfShapeConfig={"shapes": "x"}),
    ),
    ("vf-shape-config", network(customizeVfCreationConfigMap=True), network()),
]
