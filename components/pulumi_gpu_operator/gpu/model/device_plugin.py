"""The Kubernetes device plugin."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import HostPath, PlainText
from pulumi_gpu_operator.gpu import behaviours

from .operand import Content, NodeOperand, ParsedFiles
from .template import Site, Template, daemon_set


class DevicePluginConfig(ParsedFiles):
    """Named configurations, such as time-slicing. A node picks one with the label nvidia.com/device-plugin.config."""

    default: PlainText | None = None
    """The key for nodes without that label."""


class MpsDaemon(Model):
    """The control daemon of the CUDA Multi-Process Service."""

    root: Annotated[HostPath | None, Crd(default="/run/nvidia/mps")] = None
    """Its directory on the node."""


class DevicePlugin(NodeOperand):
    """Advertises GPUs to the kubelet, so that pods can ask for them."""

    key: ClassVar[str] = "devicePlugin"
    contents: ClassVar[tuple[Content, ...]] = (Content("plugin-config", "config.name", "config.data", hashed=True),)

    config: DevicePluginConfig | None = None
    mps: MpsDaemon | None = None

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        plugin = daemon_set(site, "nvidia-device-plugin-daemonset", "device-plugin")
        plugin.main("nvidia-device-plugin", cls.key, "validator")
        plugin.sees_driver()
        plugin.uses_cdi_hook()
        plugin.reads("gds.enabled")
        if site.release.has(behaviours.PLUGIN_READS_GDRCOPY):
            plugin.reads("gdrcopy.enabled")

        mps = daemon_set(site, "nvidia-device-plugin-mps-control-daemon", "device-plugin")
        mps.selector = {"nvidia.com/mps.capable": "true"}
        mps.runs("mps-control-daemon-mounts", cls.key)
        mps.runs("mps-control-daemon-ctr", cls.key)
        mps.pulls_with("validator", cls.key)
        mps.resources(cls.key)
        mps.reads("devicePlugin.hostNetwork")

        for pod in (plugin, mps):
            follows_plugin_config(pod)
            pod.reads("devicePlugin.mps.root", fallback="/run/nvidia/mps")
        return [plugin, mps]


def follows_plugin_config(pod: Template) -> None:
    """What the pods that read the plugin's configuration share. Their sidecars run the plugin's image."""
    pod.validates("toolkit")
    pod.gets_gpus()
    pod.reads("mig.strategy")
    if pod.has("devicePlugin.config.name"):
        pod.reads("devicePlugin.config.default")
        pod.runs("config-manager-init", "devicePlugin")
        pod.runs("config-manager", "devicePlugin")
