ADDON = {"okeAddons": {}}
WITH_SRIOV = {"okeAddons": {"networkOperator": {"sriov": {"enabled": True}}}}
NODE_POLICY = {
    "apiVersion": "sriovnetwork.openshift.io/v1",
    "kind": "SriovNetworkNodePolicy",
    "metadata": {"name": "rdma", "namespace": "nvidia-network-operator"},
    "spec": {"resourceName": "vf"},
}
OWN = {"resourceName": "ib", "rdmaHcaMax": 63, "selectors": {"linkTypes": ["infiniband"]}}
OWN_PLUGIN = {"networkOperator": {"rdmaSharedDevicePlugin": {"config": {"configList": [OWN]}}}}


def pool(type="roce", **fabric):
    return {"pools": [{"name": "train", "fabric": {"type": type, **fabric}}]}


CASES = [
    ("fabric-not-advertised", pool() | ADDON, pool() | {"platform": "oke"}),
    (
        "fabric-not-advertised",
        pool(resource="nvidia.com/vf") | WITH_SRIOV,
        pool(resource="nvidia.com/vf") | WITH_SRIOV | {"extraObjects": [NODE_POLICY]},
    ),
    ("fabric-not-advertised", pool() | OWN_PLUGIN, pool("infiniband") | OWN_PLUGIN),
    ("fabric-not-advertised", pool("infiniband", resource="rdma/x") | OWN_PLUGIN, pool(resource="rdma/x")),
]
