"""The Elastic Fabric Adapter: a node's interfaces, and the device plugin that offers them to pods."""

from collections.abc import Iterator
from typing import NamedTuple

from pulumi_gpu_operator.clouds.resolve import fabric_of, shape_name
from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image, section_image
from pulumi_gpu_operator.core.kubernetes.image import image_reference
from pulumi_gpu_operator.core.kubernetes.objects import manifest, pull_secrets
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.hazards import Risk, warning
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, covers_cluster, selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import EFA_DEVICES

EFA_RESOURCE = "vpc.amazonaws.com/efa"
# As in the chart aws-efa-k8s-device-plugin v0.5.30, of github.com/aws/eks-charts.
_PLUGIN_DEFAULTS = {
    "enabled": True,
    "repository": "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks",
    "image": "aws-efa-k8s-device-plugin",
    "version": "v0.5.20",
}
_HOST_FOLDERS = {"device-plugins": "/var/lib/kubelet/device-plugins", "infiniband": "/dev/infiniband"}


class Interface(NamedTuple):
    card: int
    device: int
    type: str


def interfaces(shape: str) -> list[Interface]:
    """The primary interface has the node's address, and the others carry only EFA."""
    efa_only = [Interface(card, device, "efa-only") for card, device in EFA_DEVICES.get(shape, [])]
    return [Interface(0, 0, "interface"), *efa_only]


def efa_resources(pool: ResolvedPool) -> dict[str, int]:
    """What one node advertises."""
    if fabric_of(pool) != "efa" or shape_name(pool) not in EFA_DEVICES:
        return {}
    return {EFA_RESOURCE: len(EFA_DEVICES[shape_name(pool)])}


def apply_efa(config: Config) -> None:
    given = config.values.get("efaDevicePlugin", {})
    pools = [pool for pool in config.values.get("pools", []) if fabric_of(pool) == "efa"]
    for pool in pools:
        pool["fabric"].setdefault("resource", EFA_RESOURCE)
    if config.derived and pools and given.get("enabled") is not False:
        is_whole_reference = isinstance(given.get("image"), str) and "/" in given["image"]
        defaults = {"enabled": True} if is_whole_reference else _PLUGIN_DEFAULTS
        config.values["efaDevicePlugin"] = defaults | given
    else:
        config.values.pop("efaDevicePlugin", None)


def plugin_parts(config: Config) -> Iterator[Part]:
    if plugins := _plugins(config):
        yield Part("support", "efa-device-plugin", plugins)


def plugin_images(config: Config) -> Iterator[Image]:
    if "efaDevicePlugin" in config.values:
        yield section_image(config, "efaDevicePlugin")


def plugin_risks(old: Config, new: Config) -> Iterator[Risk]:
    plugins = _plugins(new)
    for name, before in _plugins(old).items():
        if name not in plugins:
            message = (
                f"Pool `{name}` loses its EFA device plugin, so new pods that ask for {EFA_RESOURCE} may not start."
            )
            yield warning("efa-plugin-changes", "pools", message)
        elif differs(before, plugins[name]) is not False:
            message = f"The EFA device plugin of pool `{name}` restarts. Running pods keep their devices."
            yield warning("efa-plugin-changes", "efaDevicePlugin", message)


def _plugins(config: Config) -> dict[str, Tree]:
    """One DaemonSet for each pool, by its name, so that a change to one pool restarts nothing on another."""
    if "efaDevicePlugin" not in config.values:
        return {}
    return {pool["name"]: _daemon_set(config, pool) for pool in config["pools"] if fabric_of(pool) == "efa"}


def _daemon_set(config: Config, pool: ResolvedPool) -> Tree:
    plugin = config.values["efaDevicePlugin"]
    own_labels = {"app.kubernetes.io/name": "aws-efa-k8s-device-plugin", "app.kubernetes.io/instance": pool["name"]}
    container = {
        "name": "device-plugin",
        "image": image_reference(plugin),
        "imagePullPolicy": plugin.get("imagePullPolicy"),
        "securityContext": {"privileged": True, "runAsUser": 0},
        "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in _HOST_FOLDERS.items()],
    }
    pod = {
        "nodeSelector": {labels.GPU_PRESENT: "true"} if covers_cluster(config) else dict(selector_of(pool)),
        "tolerations": tolerating([dict(GPU_TOLERATION)], pool["taints"]),
        "priorityClassName": "system-node-critical",
        "hostNetwork": True,
        "automountServiceAccountToken": False,
        "imagePullSecrets": pull_secrets(plugin),
        "containers": [without_empty(container)],
        "volumes": [{"name": name, "hostPath": {"path": path}} for name, path in _HOST_FOLDERS.items()],
    }
    spec = {
        "selector": {"matchLabels": dict(own_labels)},
        "template": {"metadata": {"labels": dict(own_labels)}, "spec": without_empty(pod)},
    }
    name = f"efa-device-plugin-{pool['name']}"
    return manifest("apps/v1", "DaemonSet", name, own_labels, config.values["namespace"], spec=spec)
