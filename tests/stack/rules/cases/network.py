import json

MIRROR = "registry.example.com/nvidia"
DIGEST = "sha256:" + "a" * 64
RESOURCE = {"resourceName": "ib", "rdmaHcaMax": 63, "selectors": {"vendors": ["15b3"]}}
NODE = {"os": "ubuntu24.04", "kernel": "6.8.0-60-generic"}
DRAIN = {"force": True, "deleteEmptyDir": True}
PEERMEM = {"driver": {"rdma": {"enabled": True}}}
HOST_PEERMEM = {"driver": {"rdma": {"enabled": True, "useHostMofed": True}}}
ALONE = {"policyKind": "none", "nfd": {"enabled": False}}
AS_WRITTEN = {"derive": False}
MANIFEST = {"origin": "manifest", "derive": False}
ONLY_PLUGINS = {"secondaryNetwork": {"multus": {}, "cniPlugins": {}}}
POOL = {"name": "a", "subnet": "10.0.0.0/16", "perNodeBlockSize": 16}


def network(**settings):
    return {"networkOperator": settings}


def driver(**settings):
    return network(ofedDriver=settings)


def upgrades(**settings):
    return driver(upgradePolicy={"autoUpgrade": True, **settings})


def shared(*entries, text=None):
    return network(rdmaSharedDevicePlugin={"config": text or json.dumps({"configList": entries})})


def pools(*each):
    return {"pools": [{"name": name, **pool} for name, pool in zip("ab", each, strict=False)]}


def installed(**facts):
    return {"cluster": {"installed": facts}}


def by_nodes(*selectors, **sections):
    named = zip("ab", selectors, strict=False)
    return network(nicNodePolicies=[{"name": name, "nodeSelector": each, **sections} for name, each in named])


def extra(kind, name, **metadata):
    return {"extraObjects": [{"apiVersion": "v1", "kind": kind, "metadata": {"name": name, **metadata}}]}


def guids(start, end):
    return network(ibKubernetes={"ufmSecret": "a", "pKeyGUIDPoolRangeStart": start, "pKeyGUIDPoolRangeEnd": end})


def host_device(name):
    return network(hostDeviceNetworks=[{"name": "a", "resourceName": name}])


def label_sources(*names):
    return driver() | {"nfd": {"worker": {"config": {"core": {"labelSources": list(names)}}}}}


def security(level):
    labels = {"pod-security.kubernetes.io/enforce": level}
    return network() | extra("Namespace", "nvidia-network-operator", labels=labels)


CASES = [
    ("nic-image-incomplete", driver(repository=f"https://{MIRROR}"), driver(repository=MIRROR)),
    (
        "nic-image-incomplete",
        network(nvIpam={"image": "a", "version": "1"}),
        network(nvIpam={"image": "a", "version": "1", "repository": MIRROR}),
        {"origin": "helm"},
    ),
    ("nic-driver-version", driver(version="latest"), driver(version="24.10-0.7.0.0-0")),
    (
        "nic-driver-digest",
        driver(version=DIGEST, forcePrecompiled=True) | pools(NODE, NODE | {"kernel": "6.8.0-61-generic"}),
        driver(version=DIGEST, forcePrecompiled=True) | pools(NODE, NODE),
    ),
    ("nic-driver-digest", driver(version=DIGEST), driver()),
    (
        "nic-driver-not-precompiled",
        driver(forcePrecompiled=True) | pools(NODE, {"os": "rhel9.6", "kernel": "5.14.0-570.el9_6.x86_64"}),
        driver(forcePrecompiled=True) | pools(NODE),
    ),
    (
        "nic-driver-repository-inherited",
        network(ofedDriver={}, **{"global": {"repository": MIRROR}}),
        network(ofedDriver={"repository": MIRROR}, **{"global": {"repository": MIRROR}}),
        MANIFEST,
    ),
    ("nic-driver-two-architectures", driver() | pools(NODE, NODE | {"gpu": "GH200"}), driver() | pools(NODE, NODE)),
    ("nic-init-container-not-mirrored", driver(repository=MIRROR), driver() | {"mirror": {"registry": MIRROR}}),
    ("nic-driver-needs-packages", driver(), driver(repoConfig={"name": "mirror"})),
    (
        "nic-driver-files-unusable",
        driver(certConfig={"name": "a"}) | pools({"os": "rocky9.6"}),
        driver(certConfig={"name": "a"}) | pools({"os": "rhel9.6"}),
    ),
    (
        "nic-safe-load-idle",
        network(
            **upgrades(safeLoad=True)["networkOperator"], operator={"ofedDriver": {"initContainer": {"enable": False}}}
        ),
        upgrades(safeLoad=True),
    ),
    ("nic-upgrade-unpinned", upgrades(), driver(forcePrecompiled=True, upgradePolicy={"autoUpgrade": True})),
    ("nic-upgrade-unpinned", upgrades(), driver(version=DIGEST, upgradePolicy={"autoUpgrade": True})),
    ("nic-upgrade-without-drain", upgrades(), upgrades(drain={})),
    ("nic-drain-can-fail", upgrades(drain={"force": True}), upgrades(drain=DRAIN)),
    ("nic-upgrade-all-at-once", upgrades(maxParallelUpgrades=0), upgrades(maxParallelUpgrades=2)),
    ("nic-driver-replaces-hosts", driver() | installed(mofed="host"), driver() | installed(mofed="network-operator")),
    ("nic-driver-storage-modules", driver(), driver(env=[{"name": "UNLOAD_STORAGE_MODULES", "value": "true"}])),
    ("nic-plugin-without-config", network(sriovDevicePlugin={}), shared(RESOURCE)),
    ("nic-plugin-config-unreadable", shared(text='{"resourceList": []}'), shared(RESOURCE)),
    ("nic-resource-invalid", shared(RESOURCE | {"selectors": {"vendors": "15b3"}}), shared(RESOURCE)),
    (
        "nic-resource-prefix",
        shared(RESOURCE | {"resourcePrefix": "rdma"}),
        shared(RESOURCE | {"resourcePrefix": "a.io"}),
    ),
    ("nic-policy-name", extra("NicClusterPolicy", "mine"), extra("NicClusterPolicy", "nic-cluster-policy")),
    ("nic-policies-overlap", by_nodes({"a": "1"}, {"b": "1"}), by_nodes({"a": "1"}, {"a": "2"})),
    (
        "nic-drivers-in-two-policies",
        by_nodes({"a": "1"}, {"a": "2"}, ofedDriver={}),
        by_nodes({"a": "1"}, ofedDriver={}),
    ),
    (
        "nic-taint-not-tolerated",
        driver() | pools({"taints": ["sku=gpu:NoSchedule"]}),
        driver() | pools({"taints": ["nvidia.com/gpu=present:NoSchedule"]}),
        AS_WRITTEN,
    ),
    ("nic-policy-without-nodes", driver() | pools({"nodes": 0}), driver() | pools({"nodes": 0}, {"nodes": 2})),
    (
        "nic-container-unknown",
        driver(containerResources=[{"name": "driver"}]),
        driver(containerResources=[{"name": "mofed-container"}]),
    ),
    ("nic-guid-range", guids("02:00", "03:00"), guids("02" + ":00" * 7, "02" + ":FF" * 7)),
    (
        "nic-config-map-missing",
        driver(repoConfig={"name": "a"}) | extra("ConfigMap", "a", namespace="default"),
        driver(repoConfig={"name": "a"}) | extra("ConfigMap", "a", namespace="nvidia-network-operator"),
    ),
    (
        "nic-webhook-needs-cert-manager",
        network(operator={"admissionController": {"enabled": True}}) | installed(certManager=False),
        network(nvIpam={"enableWebhook": True}) | installed(certManager=True),
    ),
    (
        "nic-maintenance-operator-missing",
        network(nicConfigurationOperator={}),
        network(nicConfigurationOperator={}) | installed(maintenanceOperator=True),
    ),
    (
        "nic-network-unusable",
        network(ipoibNetworks=[{"name": "a"}]),
        network(ipoibNetworks=[{"name": "a", "master": "ib0"}]),
    ),
    ("nic-network-resource", host_device("nvidia.com/a"), host_device("a")),
    (
        "nic-network-lacks-program",
        network(macvlanNetworks=[{"name": "a", "ipam": {"poolName": "a"}}], **ONLY_PLUGINS),
        network(macvlanNetworks=[{"name": "a", "ipam": {"poolName": "a"}}], nvIpam={}, **ONLY_PLUGINS),
    ),
    (
        "nic-address-pool-missing",
        network(macvlanNetworks=[{"name": "a", "ipam": {"poolName": "b"}}], nvIpam={}, ipPools=[POOL]),
        network(macvlanNetworks=[{"name": "a", "ipam": {"poolName": "a"}}], nvIpam={}, ipPools=[POOL]),
    ),
    ("network-needs-nfd", network() | ALONE | installed(nfd=False), network() | ALONE | installed(nfd=True)),
    (
        "nic-label-missing",
        network(nodeFeatureRules=False)
        | {"nfd": {"worker": {"config": {"sources": {"pci": {"deviceClassWhitelist": ["0300", "0302"]}}}}}},
        network(nodeFeatureRules=False),
    ),
    ("nfd-hides-kernel", label_sources("pci", "system"), label_sources("pci", "system", "kernel")),
    ("network-needs-newer-gpu-operator", network() | {"version": "v24.9.2"}, network() | {"version": "v25.3.4"}),
    ("network-namespace-not-privileged", security("baseline"), security("privileged")),
    ("rdma-needs-mofed", PEERMEM | shared(RESOURCE), PEERMEM | driver()),
    ("rdma-needs-mofed", HOST_PEERMEM | driver(), HOST_PEERMEM | pools({"fabric": {"type": "roce"}})),
    ("field-newer-than-release", {"version": "v25.3.4", "draDriver": {}}, by_nodes({}) | {"version": "v25.3.4"}),
]
