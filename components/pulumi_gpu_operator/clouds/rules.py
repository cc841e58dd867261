"""What every cloud asks of a pool. Each cloud's folder has its own rules."""

import re
from collections import Counter

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, get
from pulumi_gpu_operator.fleet.clouds import CLOUDS, cloud_of, smallest_size, starting_size, uses_karpenter
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.resolve.pool_drivers import needs_driver
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE
from pulumi_gpu_operator.gpu.rules.embedded import each_pool
from pulumi_gpu_operator.gpu.rules.sources import docs

from .autoscaler import corrected_capacity
from .limits import LIMITS
from .pool import cloud_pools
from .resolve import IMAGE_OS, clouds_driver, fabric_of, host_cloud, node_image

_OKE = "https://docs.oracle.com/en-us/iaas/Content/ContEng/Tasks"
_EKS = "https://docs.aws.amazon.com/eks/latest/userguide"
_AUTOSCALER = "https://github.com/kubernetes/autoscaler/blob/master/cluster-autoscaler/FAQ.md"
_NO_DRIVER = (None, "INSTALLATION_DISABLED")
# The kubelet exits when told to set other labels in Kubernetes' own domains.
_KUBELET_DOMAINS = ("kubelet.kubernetes.io", "node.kubernetes.io")


@rule("error", fix="Describe the pool for one cloud.", source=f"{_OKE}/contengrunninggpunodes.htm")
def cloud_pool_complete(config: Config) -> Problems:
    """A cloud pool names one cloud, a shape of that cloud and a size, and the platform is that cloud's."""
    for at, pool in cloud_pools(config):
        named = [key for key in (*CLOUDS, "karpenter") if key in pool["cloud"]]
        if len(named) != 1:
            fix = "Set one of `oke`, `eks`, `gke`, `aks` and `karpenter`."
            yield Problem((*at, "cloud"), f"This names {len(named)} ways to create the nodes.", fix)
            continue
        cloud = host_cloud(config, pool)
        if not (config["platform"] or "").startswith(cloud):
            possible = ("eks", "aks") if uses_karpenter(pool) else (cloud,)
            choices = ", ".join(name for name in PLATFORMS if name.startswith(possible))
            where = " or ".join(name.upper() for name in possible)
            message = f"The pool `{pool['name']}` is on {where}, and the platform decides who installs its driver."
            yield Problem("platform", message, f"Set it to {choices}.")
        if "shape" not in pool:
            yield Problem((*at, "shape"), "The cloud needs a machine shape.", "Set `shape`.")
        elif (shape := find_shape(pool["shape"])) and shape.cloud != cloud:
            yield Problem((*at, "shape"), f"This is a shape of {shape.cloud.upper()}, not of {cloud.upper()}.")
        if "nodes" not in pool and "autoscaling" not in pool["cloud"]:
            yield Problem((*at, "nodes"), "The cloud needs a number of nodes.", "Set `nodes` or `cloud.autoscaling`.")
        for key in sorted({"nodeNames", "nodeSelector"} & pool.keys()):
            yield Problem(
                (*at, key),
                "This setting selects existing nodes, but the cloud creates this pool's nodes.",
                "Remove it.",
            )


@rule("error", fix="Keep minNodes <= nodes <= maxNodes.", source=_AUTOSCALER)
def cloud_pool_size(config: Config) -> Problems:
    """An autoscaled pool starts within its bounds."""
    for at, pool in cloud_pools(config):
        bounds = pool["cloud"].get("autoscaling")
        if bounds and not bounds.get("minNodes", 0) <= starting_size(pool) <= bounds["maxNodes"]:
            yield Problem(
                (*at, "cloud", "autoscaling"), f"The pool would start at {starting_size(pool)}, outside these bounds."
            )


@rule("error", fix="Choose spot or reserved capacity.", source=f"{_OKE}/contengusingpreemptiblecapacity.htm")
def cloud_pool_capacity(config: Config) -> Problems:
    """Spot capacity is not also reserved, nor asked of a shape that has none."""
    for at, pool in cloud_pools(config):
        cloud = pool["cloud"]
        if cloud.get("spot") and "reservation" in cloud:
            yield Problem((*at, "cloud", "spot"), "Spot machines cannot come from a reservation.")
        elif cloud.get("spot") and "oke" in cloud and pool.get("shape", "").upper().startswith("BM."):
            yield Problem((*at, "cloud", "spot"), "Bare-metal shapes are never preemptible.", "Use a VM shape.")
        if get(cloud, "eks.capacityBlock") and "reservation" not in cloud:
            yield Problem((*at, "cloud", "reservation"), "A Capacity Block is used by its id.", "Set `reservation`.")


@rule("error", fix="Use a key outside kubernetes.io and k8s.io.", source=f"{_EKS}/launch-templates.html")
def cloud_pool_labels(config: Config) -> Problems:
    """A cloud pool has no label that Kubernetes or the cloud reserves, such as node-role.kubernetes.io/gpu."""
    for at, pool in cloud_pools(config):
        for key in pool.get("labels", {}):
            domain = f".{key.rpartition('/')[0]}"
            if domain.endswith((".kubernetes.io", ".k8s.io")) and not domain.endswith(_KUBELET_DOMAINS):
                yield Problem(
                    (*at, "labels", key), "Kubernetes reserves labels in this domain, so the node cannot join."
                )
            elif re.fullmatch(LIMITS[host_cloud(config, pool)].reserved_labels, key):
                yield Problem((*at, "labels", key), "The cloud reserves this label.", "Use another key.")


@rule("error", fix="Keep one.", source="https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/")
def cloud_pool_taints(config: Config) -> Problems:
    """No two taints of a cloud pool have the same key and effect."""
    for at, pool in cloud_pools(config):
        uses = Counter((taint.key, taint.effect) for taint in map(NodeTaint.parse, pool["taints"]))
        for (key, effect), count in uses.items():
            if count > 1:
                yield Problem((*at, "taints"), f"A node can have only one {effect} taint with the key {key}.")


@rule("warning", fix="Switch `driver.enabled` on.", source=docs("google-gke"))
def cloud_pool_driver(config: Config) -> Problems:
    """Where a cloud pool's image is Ubuntu, something installs a driver that the device plugin can use."""
    for at, pool in cloud_pools(config):
        cloud, installs = host_cloud(config, pool), config["driver.enabled"]
        if cloud not in ("eks", "gke") or node_image(config, pool) != "ubuntu" or not needs_driver(config.values, pool):
            continue
        if not installs and not config["cluster.installed.driver"] and clouds_driver(config, pool) in _NO_DRIVER:
            fix = "Switch `driver.enabled` on. If you install one another way, set `cluster.installed.driver`."
            yield Problem(at, "The image has no driver, and neither the cloud nor the operator installs one.", fix)
        elif installs and cloud == "gke" and not config.deploys("devicePlugin") and not config.deploys("draDriver"):
            message = "GKE's device plugin waits for GKE's own driver, so these nodes would advertise no GPU."
            yield Problem(at, message, "Switch `devicePlugin.enabled` on.")


@rule("warning", fix="Name a GRID driver's image.", source="https://github.com/NVIDIA/gpu-operator/issues/691")
def shape_needs_grid_driver(config: Config) -> Problems:
    """A shape with virtual GPUs does not get the data-centre driver."""
    for index, pool in enumerate(config["pools"] or []):
        shape = find_shape(known(pool.get("shape", "")))
        named = config.gave("driver.image") or config.gave("driver.repository") or config.gave("nvidiaDrivers")
        if shape and shape.vgpu and config["driver.enabled"] and not named and "driver" not in pool:
            fix = "Give the pool a `driver` with a GRID image, or leave driver and toolkit to the cloud."
            if shape.gpu == "RTX-PRO-6000":
                fix += " This GPU needs GRID 20 (595) or later."
            yield Problem(("pools", index, "shape"), "The operator's default driver does not load on this shape.", fix)


@rule("error", fix="Make the pool's `os`, its image and the platform agree.", source=f"{_EKS}/launch-templates.html")
def cloud_pool_image(config: Config) -> Problems:
    """A cloud pool's node image matches its `os`, and can join the cluster."""
    for at, pool in cloud_pools(config):
        if (cloud := cloud_of(pool)) is None:
            continue
        own, image, os = pool["cloud"][cloud], node_image(config, pool), pool.get("os")
        needs_id = image == "ubuntu" and cloud in ("oke", "eks")
        if needs_id and "imageId" not in own:
            message = "Ubuntu, which a driver from the operator needs, is a custom image on this cloud."
            yield Problem((*at, "cloud", cloud, "imageId"), message, "Set `imageId`.")
        elif os and "imageId" not in own and not os.startswith(IMAGE_OS.get(image, image)):
            yield Problem((*at, "os"), f"The nodes' image would be {image}.")
        if cloud == "eks" and "imageId" in own and not needs_id and "userData" not in own:
            message = "EKS adds no user data to a custom image, so the nodes would not join."
            yield Problem((*at, "cloud", "eks", "userData"), message, "Set `userData`, or remove `imageId`.")


@rule(
    "error",
    fix="Keep within the cloud's limit.",
    source="https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/Using_Tags.html",
)
def cloud_pool_limits(config: Config) -> Problems:
    """A cloud pool's tags and disk are within the limits that its cloud states."""
    for at, pool in cloud_pools(config):
        cloud = host_cloud(config, pool)
        limits, tags = LIMITS[cloud], pool["cloud"].get("tags", {})
        if pool["cloud"].get("diskSize", 0) > limits.disk_gb:
            yield Problem((*at, "cloud", "diskSize"), f"{cloud.upper()} takes at most {limits.disk_gb} GB.")
        if len(tags) > limits.tags:
            yield Problem((*at, "cloud", "tags"), f"{cloud.upper()} takes at most {limits.tags} tags.")
        for key, value in tags.items():
            if not re.fullmatch(limits.tag_key, key) or not re.fullmatch(limits.tag_value, known(value), re.DOTALL):
                yield Problem((*at, "cloud", "tags", key), f"{cloud.upper()} takes {limits.tag_syntax}.")


@rule("warning", fix="Set `cloud.autoscaling.minNodes` to 1 or more.", source=_AUTOSCALER)
def pool_stays_empty(config: Config) -> Problems:
    """A pool that scales from zero on GKE or OKE offers only nvidia.com/gpu, as their autoscalers expect."""
    for at, pool in cloud_pools(config):
        if cloud_of(pool) not in ("gke", "oke") or "autoscaling" not in pool["cloud"] or smallest_size(pool) > 0:
            continue
        if others := sorted(corrected_capacity(config, pool).keys() - {GPU_RESOURCE}):
            message = f"While the pool is empty, a pod that asks for {' or '.join(others)} starts no node."
            yield Problem((*at, "cloud", "autoscaling"), message)


@rule(
    "error",
    fix="Choose a shape that has it, or remove `fabric`.",
    source="https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa.html",
)
def pool_fabric(config: Config) -> Problems:
    """A pool's shape has the pool's fabric."""

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        fabric = fabric_of(pool)
        if fabric is None:
            return
        shape = find_shape(known(pool.get("shape", "")))
        if shape and fabric not in shape.fabrics:
            others = f" It has {' or '.join(shape.fabrics)}." if shape.fabrics else ""
            yield Problem((*at, "fabric"), f"{shape.name} is not listed with {fabric}.{others}")
        elif not shape and fabric == "efa" and "cloud" in pool:
            yield Problem(
                (*at, "shape"), "The number and places of the EFA interfaces are known only for a listed shape."
            )

    return each_pool(config, judge)
