"""A pool as Karpenter's objects, which are all named after it."""

from collections.abc import Iterator

from pulumi_gpu_operator.clouds.aks.images import image_family
from pulumi_gpu_operator.clouds.autoscaler import corrected_capacity
from pulumi_gpu_operator.clouds.eks.arguments import IMAGE_DISKS
from pulumi_gpu_operator.clouds.eks.efa import interfaces
from pulumi_gpu_operator.clouds.pool import CheckedPool, cloud_pools
from pulumi_gpu_operator.clouds.resolve import host_cloud
from pulumi_gpu_operator.core.comparison import when_known
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.cloud_nodes import INSTANCE_TYPE
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE

from .facts import AKS_SKU, NODE_POOL_LABEL

# Canonical's image joins a cluster by the same script as Amazon Linux 2.
_AMI_FAMILIES = {"al2023": "AL2023", "bottlerocket": "Bottlerocket", "ubuntu": "AL2"}


def karpenter_parts(config: Config) -> Iterator[Part]:
    """One part for each pool. Its NodePool is last, since that is what starts nodes."""
    if not config.derived:
        return
    for _, pool in cloud_pools(config, "karpenter"):
        chosen = CheckedPool(config, pool)
        on_aks = host_cloud(config, pool) == "aks"
        objects = {"class": _aks_class(chosen) if on_aks else _ec2_class(chosen)}
        if resources := corrected_capacity(config, pool):
            objects["overlay"] = _overlay(chosen, resources)
        objects["node-pool"] = _node_pool(chosen, objects["class"], resources, on_aks=on_aks)
        yield Part("karpenter", pool["name"], objects)


def _object(api_version: str, kind: str, chosen: CheckedPool, spec: Tree) -> Tree:
    name = chosen.pool["name"]
    return manifest(api_version, kind, name, {labels.POOL: name}, spec=without_empty(spec))


def _one_of(key: str, value: str) -> Tree:
    return {"key": key, "operator": "In", "values": [value]}


def _node_pool(chosen: CheckedPool, node_class: Tree, resources: dict[str, int], *, on_aks: bool) -> Tree:
    node = {
        "nodeClassRef": {
            "group": node_class["apiVersion"].partition("/")[0],
            "kind": node_class["kind"],
            "name": chosen.pool["name"],
        },
        "requirements": [
            _one_of(AKS_SKU if on_aks else INSTANCE_TYPE, chosen.shape),
            _one_of("karpenter.sh/capacity-type", _capacity_type(chosen)),
        ],
        "taints": [without_empty(NodeTaint.parse(taint)._asdict()) for taint in chosen.taints],
        "expireAfter": "Never",
    }
    drifted_at_a_time = "0" if chosen.own.get("holdDrift", on_aks) else "1"
    spec = {
        "template": {"metadata": {"labels": chosen.labels}, "spec": without_empty(node)},
        "limits": _limits(chosen, resources),
        "disruption": {
            "consolidationPolicy": "WhenEmpty",
            "consolidateAfter": chosen.own.get("consolidateAfter", "10m"),
            "budgets": [{"nodes": drifted_at_a_time, "reasons": ["Drifted"]}],
        },
    }
    return _object("karpenter.sh/v1", "NodePool", chosen, spec)


def _capacity_type(chosen: CheckedPool) -> str:
    if "reservation" in chosen.cloud:
        return "reserved"
    return "spot" if chosen.cloud.get("spot") else "on-demand"


def _limits(chosen: CheckedPool, resources: dict[str, int]) -> Tree:
    """Karpenter counts what nodes advertise, so GPUs are a limit only where they are whole."""
    nodes = largest_size(chosen.pool) or 0
    limits = {"nodes": str(nodes)}
    if not resources and "sharing" not in chosen.pool and "gpusPerNode" in chosen.pool:
        limits[GPU_RESOURCE] = str(nodes * chosen.pool["gpusPerNode"])
    return limits


def _overlay(chosen: CheckedPool, resources: dict[str, int]) -> Tree:
    spec = {
        "requirements": [_one_of(NODE_POOL_LABEL, chosen.pool["name"])],
        "capacity": {name: str(count) for name, count in resources.items()},
    }
    return _object("karpenter.sh/v1alpha1", "NodeOverlay", chosen, spec)


def _ec2_class(chosen: CheckedPool) -> Tree:
    own = chosen.own
    spec: Tree = {
        "role": own.get("role"),
        "amiFamily": _AMI_FAMILIES[chosen.image],
        "amiSelectorTerms": [when_known(_ami_term, own.get("ami", ""))],
        "subnetSelectorTerms": _ids_or_discovery(own, "subnetIds"),
        "securityGroupSelectorTerms": _ids_or_discovery(own, "securityGroupIds"),
        "blockDeviceMappings": _disks(chosen),
        "userData": own.get("userData"),
        "tags": chosen.cloud.get("tags"),
    }
    if "efaSecurityGroupId" in own:
        spec["securityGroupSelectorTerms"].append({"id": own["efaSecurityGroupId"]})
    if "reservation" in chosen.cloud:
        spec["capacityReservationSelectorTerms"] = [{"id": chosen.cloud["reservation"]}]
    if "placementGroup" in own:
        spec["placementGroupSelector"] = {"name": own["placementGroup"]}
    if chosen.fabric == "efa":
        spec["networkInterfaces"] = [
            {"networkCardIndex": each.card, "deviceIndex": each.device, "interfaceType": each.type}
            for each in interfaces(chosen.shape)
        ]
    return _object("karpenter.k8s.aws/v1", "EC2NodeClass", chosen, spec)


def _ami_term(ami: str) -> Tree:
    return {"alias": ami} if "@" in ami else {"id": ami}


def _ids_or_discovery(own: Tree, key: str) -> list[Tree]:
    if key in own:
        return [{"id": each} for each in own[key]]
    return [{"tags": {"karpenter.sh/discovery": own.get("clusterName")}}]


def _disks(chosen: CheckedPool) -> list[Tree]:
    sizes = {IMAGE_DISKS[chosen.image]: chosen.disk_size}
    if chosen.image == "bottlerocket":
        # The list replaces Karpenter's own, which also encrypts the small root volume.
        sizes = {"/dev/xvda": 4, **sizes}
    return [
        {
            "deviceName": device,
            "ebs": {"volumeSize": f"{size}Gi", "volumeType": "gp3", "encrypted": True, "deleteOnTermination": True},
        }
        for device, size in sizes.items()
    ]


def _aks_class(chosen: CheckedPool) -> Tree:
    spec = {
        "imageFamily": image_family(chosen.pool),
        "osDiskSizeGB": chosen.disk_size,
        "gpu": {"mode": "None" if chosen.config["driver.enabled"] else "Driver"},
        "vnetSubnetID": chosen.own.get("subnetIds", [None])[0],
        "tags": chosen.cloud.get("tags"),
    }
    return _object("karpenter.azure.com/v1beta1", "AKSNodeClass", chosen, spec)
