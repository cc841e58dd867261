"""The key `neighbours` holds the other objects in the stack."""

GPU = "nvidia.com/gpu"
POOL = {"name": "a", "gpu": "A100-40GB", "gpusPerNode": 1}
TAINTED = {**POOL, "taints": ["sku=gpu:NoSchedule"]}
ONE_GPU = {"resources": {"limits": {GPU: 1}}}
TWO_SIZES = {"pools": [{**POOL, "name": f"p{n}", "gpusPerNode": n, "labels": {"size": str(n)}} for n in (1, 8)]}
SKU = [{"key": "sku", "operator": "Exists"}]
NRI = {"cdi": {"nriPluginEnabled": True}}
PSA = {"psa": {"enabled": True}}
NAMES_IT = {"devicePlugin": {"config": {"name": "sharing"}}}


def thing(kind, name, **metadata):
    return {"kind": kind, "metadata": {"name": name, **metadata}}


def beside(tree, *objects):
    return {**tree, "neighbours": list(objects)}


def pod(resource=GPU, amount=1, **spec):
    return {"kind": "Pod", "spec": {"containers": [{"resources": {"limits": {resource: amount}}}], **spec}}


def worker(**spec):
    return {"kind": "DaemonSet", "spec": {"template": {"spec": {"containers": [{"command": ["nfd-worker"]}], **spec}}}}


def shared(way, **settings):
    return {"pools": [{**POOL, "sharing": {way: {"replicas": 4, **settings}}}]}


def selecting(labels):
    drivers = {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": [{"name": "a", "nodeSelector": labels}]}
    return beside({**drivers, "pools": [{**POOL, "labels": {"team": "ml"}}]}, thing("Namespace", "other"))


def namespace(**labels):
    return thing("Namespace", "gpu-operator", labels=labels)


RENAMED = shared("timeSlicing", renameByDefault=True)
MIG = {"pools": [{**POOL, "sharing": {"mig": {"profiles": {"3g.20gb": 1, "1g.5gb": 2}}}}]}
NO_NFD = {"nfd": {"enabled": False}, "pools": [TAINTED]}
AUDIT = "pod-security.kubernetes.io/audit"

CASES = [
    (
        "missing-config-map",
        beside(NAMES_IT, thing("ConfigMap", "sharing", namespace="default")),
        beside(NAMES_IT, thing("ConfigMap", "sharing", namespace="gpu-operator")),
    ),
    ("missing-config-map", beside(NAMES_IT, namespace()), beside({}, namespace())),
    ("nfd-misses-taint", beside(NO_NFD, worker()), beside(NO_NFD, worker(tolerations=SKU))),
    ("driver-selects-no-pool", selecting({"team": "web"}), selecting({"team": "ml", "kubernetes.io/os": "linux"})),
    (
        "runtime-class-declared-twice",
        beside({}, thing("RuntimeClass", "nvidia")),
        beside({}, thing("RuntimeClass", "gvisor")),
    ),
    (
        "pod-security-labels-reset",
        beside(PSA, namespace(**{AUDIT: "restricted"})),
        beside(PSA, namespace(**{AUDIT: "privileged"})),
    ),
    (
        "sidecar-injected-into-driver",
        beside({}, namespace(**{"istio-injection": "enabled"})),
        beside(
            {"daemonsets": {"annotations": {"sidecar.istio.io/inject": "false"}}},
            namespace(**{"istio-injection": "enabled"}),
        ),
    ),
    ("gpu-resource-not-advertised", beside(RENAMED, pod()), beside(RENAMED, pod(f"{GPU}.shared"))),
    (
        "gpu-resource-not-advertised",
        beside(MIG, pod("nvidia.com/mig-2g.10gb")),
        beside(MIG, pod("nvidia.com/mig-1g.5gb"), pod("nvidia.com/hostdev"), pod("nvidia.com/mig-2g.10gb", 0)),
    ),
    ("workload-fits-no-pool", beside({"pools": [TAINTED]}, pod()), beside({"pools": [TAINTED]}, pod(tolerations=SKU))),
    (
        "workload-fits-no-pool",
        beside({"pools": [POOL]}, pod(nodeSelector={"gpuop/pool": "b"})),
        beside({"pools": [POOL]}, pod(nodeSelector={"gpuop/pool": "a"})),
    ),
    ("gpu-request-exceeds-node", beside({"pools": [POOL]}, pod(amount=2)), beside({"pools": [POOL]}, pod())),
    (
        "gpu-request-exceeds-node",
        beside(shared("timeSlicing"), pod(amount="5")),
        beside(shared("timeSlicing"), pod(amount="4")),
    ),
    (
        "gpu-request-exceeds-node",
        beside({"pools": [POOL]}, pod(initContainers=[{**ONE_GPU, "restartPolicy": "Always"}])),
        beside({"pools": [POOL]}, pod(initContainers=[ONE_GPU, ONE_GPU])),
    ),
    (
        "gpu-request-exceeds-node",
        beside(TWO_SIZES, pod(amount=2, nodeSelector={"size": "1"})),
        beside(TWO_SIZES, pod(containers=[ONE_GPU] * 8)),
    ),
    ("several-shares-refused", beside(shared("mps"), pod(amount=2)), beside(shared("mps"), pod())),
    (
        "several-shares-refused",
        beside(shared("timeSlicing", failRequestsGreaterThanOne=True), pod(amount="2")),
        beside(shared("timeSlicing", failRequestsGreaterThanOne=False), pod(amount="2")),
    ),
    (
        "runtime-class-gone-under-nri",
        beside(NRI, pod(runtimeClassName="nvidia")),
        beside({}, pod(runtimeClassName="nvidia")),
    ),
    ("gpu-pod-in-user-namespace", beside({}, pod(hostUsers=False)), beside({}, pod("cpu", hostUsers=False))),
    ("extended-resource-under-dra", beside({"policyKind": "GPUCluster"}, pod()), beside({}, pod())),
]
