def pools(*each, **settings):
    return {"pools": [{"name": name, **pool} for name, pool in zip("abc", each, strict=False)], **settings}


def drivers(*selectors, **settings):
    return {"nvidiaDrivers": [{"name": f"d{i}", "nodeSelector": each} for i, each in enumerate(selectors)], **settings}


SLICED = {"sharing": {"timeSlicing": {"replicas": 4}}}
SPLIT = {"gpu": "A30", "sharing": {"mig": {"profiles": {"1g.6gb": 4}}}}
OWN_DRIVER = {"driver": {"version": "580.105.08"}}
TWO_SYSTEMS = pools({"os": "ubuntu22.04"}, {"os": "ubuntu24.04"})
SYSTEM = {"infrastructure": {"nodeSelector": {"role": "system"}}}
FOREIGN = {"origin": "helm"}

RDMA = {"shape": "BM.GPU.H100.8"}
SRIOV = {"okeAddons": {"networkOperator": {"sriov": {"enabled": True, "pools": ["a"]}}}}

CASES = [
    ("pools-overlap", pools({}, {"name": "a"}), pools({}, {})),
    (
        "pools-overlap",
        pools({"nodeNames": ["n"]}, {"nodeNames": ["n"]}),
        pools({"nodeNames": ["n"]}, {"nodeNames": ["m"]}),
    ),
    ("pools-overlap", pools(*[{"nodeSelector": {"k": "v"}}] * 2), pools({"nodeSelector": {"k": "v"}}, {})),
    ("pool-shape", pools({"shape": "BM.GPU.MI300X.8"}), pools({"shape": "BM.GPU.H100.8"})),
    ("pool-shape", pools({"shape": "p9.huge"}), pools({"shape": "p9.huge", "gpu": "B300"})),
    ("pool-shape", pools({"shape": "g6.xlarge", "gpu": "T4"}), pools({"shape": "g6.xlarge", "gpu": "l4"})),
    ("pool-shape", pools({"shape": "g6.xlarge", "gpusPerNode": 4}), pools({"shape": "g6.12xlarge", "gpusPerNode": 4})),
    ("unlisted-gpu", pools({"gpu": "H10O"}), pools({"gpu": "NVIDIA-H100-80GB-HBM3"})),
    (
        "pool-workload-conflict",
        pools(SLICED | {"workload": "vm-passthrough"}),
        pools(SLICED | {"workload": "container"}),
    ),
    ("pool-workload-conflict", pools({"workload": "kata", "ccMode": "on"}), pools({"ccMode": True})),
    ("pool-workload-conflict", pools({"workload": "kata"}, version="v25.10.1"), pools({"workload": "kata"})),
    ("pool-needs-setting", pools(SLICED, devicePlugin={"enabled": False}), pools(SLICED)),
    (
        "pool-needs-setting",
        pools(SLICED, platform="gke-cos"),
        pools(SLICED, platform="gke-cos", devicePlugin={"enabled": True}),
    ),
    ("pool-needs-setting", pools(SPLIT, platform="oke"), pools(SPLIT, platform="oke", devicePlugin={"enabled": True})),
    (
        "pool-needs-setting",
        pools(SPLIT, okeAddons={}, devicePlugin={"enabled": False}),
        pools(SPLIT, okeAddons={"gpuPlugin": {"migStrategy": "single"}}, devicePlugin={"enabled": False}),
    ),
    ("pool-needs-setting", pools(SPLIT, migManager={"enabled": False}), pools(SPLIT)),
    ("pool-needs-setting", pools(SPLIT, policyKind="GPUCluster"), pools({}, policyKind="GPUCluster")),
    (
        "pool-needs-setting",
        pools({"workload": "kata"}, {"workload": "vm-passthrough"}),
        pools({"workload": "kata"}, {"workload": "confidential"}),
    ),
    (
        "pool-needs-setting",
        pools({"workload": "vm-vgpu"}, sandboxWorkloads={"enabled": False}),
        pools({"workload": "vm-vgpu"}),
    ),
    ("pool-needs-setting", pools(OWN_DRIVER, driver={"useNvidiaDriverCRD": False}), pools(OWN_DRIVER)),
    ("pool-needs-setting", pools(OWN_DRIVER, driver={"enabled": False}), pools({}, driver={"enabled": False})),
    ("pool-overruled", pools(SPLIT | {"labels": {"nvidia.com/mig.config": "all-balanced"}}), pools(SPLIT)),
    (
        "pool-overruled",
        pools(SLICED, devicePlugin={"config": {"data": {"a": ""}}}),
        pools(SLICED, devicePlugin={"config": {"data": {"b": ""}}}),
    ),
    ("pool-nodes-need-labels", pools(SLICED, {}), pools(SLICED)),
    ("pool-nodes-need-labels", pools(SPLIT), pools(SPLIT | {"nodeNames": ["n"]})),
    ("pool-nodes-need-labels", pools(SPLIT), pools(SPLIT | {"labels": {"nvidia.com/mig.config": "a"}})),
    ("pool-nodes-need-labels", TWO_SYSTEMS, pools({"os": "ubuntu22.04"}, {"os": "ubuntu22.04"})),
    ("pool-nodes-need-labels", pools(RDMA, **SRIOV), pools(RDMA | {"labels": {"gpuop/sriov": "true"}}, **SRIOV)),
    ("pool-nodes-need-labels", pools(RDMA, **SRIOV), pools(RDMA | {"nodeSelector": {"rdma": "yes"}}, **SRIOV)),
    ("infrastructure-overruled", SYSTEM | {"operator": {"nodeSelector": {"role": "other"}}}, SYSTEM),
    ("one-driver-for-several-systems", TWO_SYSTEMS | {"driver": {"useNvidiaDriverCRD": False}}, TWO_SYSTEMS),
    ("one-driver-for-several-systems", TWO_SYSTEMS, pools({"os": "rocky9.4"}, {"os": "rocky9.5"}), FOREIGN),
    ("nvidia-drivers-overlap", drivers({}, {"k": "a"}), drivers({"k": "a"}, {"k": "b"})),
    ("nvidia-drivers-overlap", drivers({"k": "a"}, {"j": "b"}), drivers({"k": "a"}, {"k": "b", "j": "b"})),
    (
        "nvidia-drivers-overlap",
        pools(OWN_DRIVER, {}, nvidiaDrivers=[{"name": "default"}], version="v26.3.3"),
        pools(OWN_DRIVER, {}, nvidiaDrivers=[{"name": "default"}], version="v26.7.0"),
    ),
    (
        "pool-without-driver",
        pools({"labels": {"k": "b"}}) | drivers({"k": "a"}),
        pools({"labels": {"k": "a"}}) | drivers({"k": "a"}),
    ),
    ("pool-without-driver", pools(OWN_DRIVER, nvidiaDrivers=[{"name": "a"}]), pools({}, nvidiaDrivers=[{"name": "a"}])),
]
