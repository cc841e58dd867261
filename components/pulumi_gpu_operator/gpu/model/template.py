"""What the pod templates of the GPU Operator's operands have in common.

Source: controllers/object_controls.go, assets/ and manifests/ in github.com/NVIDIA/gpu-operator.
"""

from dataclasses import dataclass
from typing import ClassVar

from pulumi_gpu_operator.core.comparison import (
    as_written,
    labels_without,
    value_at,
    without_blanks,
)
from pulumi_gpu_operator.core.pod_template import PodTemplate, Suffix
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.gpu import behaviours

# What the controller or its assets put in the place of an unset field, by the end of the field's path.
_FALLBACKS = {
    "imagePullPolicy": "IfNotPresent",
    "priorityClassName": "system-node-critical",
    "kernelModuleType": "auto",
    "runtimeClass": "nvidia",
    "rootFS": "/",
    "driverInstallDir": "/run/nvidia/driver",
    "kubeletRootDir": "/var/lib/kubelet",
    "installDir": "/usr/local/nvidia",
    "defaultWorkload": "container",
}


@dataclass(frozen=True)
class Site:
    """The settings, the release and the facts of the cluster from which the operator makes its templates."""

    values: Tree
    release: Release
    runtime: str = "containerd"
    openshift: bool = False

    @property
    def driver_toolkit(self) -> bool:
        """Whether OpenShift's Driver Toolkit builds the kernel modules, in a DaemonSet for each RHCOS version."""
        wanted = value_at(self.values, "operator.use_ocp_driver_toolkit") is not False
        return self.openshift and wanted and as_written(value_at(self.values, "driver.usePrecompiled")) is None


class Template(PodTemplate):
    """The pod template of an operand, with the parts that several operands share."""

    fallbacks: ClassVar[Tree] = _FALLBACKS

    def __init__(self, site: Site, name: str, label: str, is_driver: bool = False) -> None:
        super().__init__(site.values, name, is_driver)
        self.site = site
        self.label = label
        """The end of the node label that schedules the pods. It is empty for a Deployment."""

    def main(self, container: str, section: str, *pulls_first: str, args: bool = True, suffix: Suffix = "") -> None:
        """The container that a section's own settings describe. `pulls_first` are sections whose pull secrets lead."""
        self.runs(container, section, suffix)
        self.pulls_with(*pulls_first, section)
        self.resources(section)
        self.env(section)
        self.reads(f"{section}.hostNetwork")
        if args:
            self.reads(f"{section}.args")

    def validates(self, *steps: str) -> None:
        """Init containers that wait for a layer below."""
        for step in steps:
            self.runs(f"{step}-validation", "validator")
            if step in ("driver", "toolkit"):
                self.env(f"validator.{step}")
        if self.site.release.has(behaviours.VALIDATION_STEPS_HAVE_RESOURCES):
            self.resources("validator")

    def common(self, placed: bool = True) -> None:
        """Reads the `daemonsets` settings. `placed` says that the operator has a default toleration and priority."""
        self.metadata()
        self.reads("daemonsets.tolerations", compared_as=without_blanks, fallback=[GPU_TOLERATION] if placed else None)
        self.reads("daemonsets.podSecurityContext", compared_as=without_blanks)
        if placed:
            self.reads("daemonsets.priorityClassName")
        else:
            self.reads_without_fallback("daemonsets.priorityClassName")

    def metadata(self) -> None:
        self.reads(
            "daemonsets.labels", compared_as=labels_without(lambda key: key in ("app", "app.kubernetes.io/part-of"))
        )
        self.reads("daemonsets.annotations")

    def gets_gpus(self) -> None:
        """The pods get their GPUs through a runtime class, or else through an annotation for the NRI plugin."""
        if not self.has("cdi.nriPluginEnabled"):
            self.combines("runtime class", self._runtime_class, "operator.runtimeClass", "cdi.enabled")

    def _runtime_class(self, name: str, uses_cdi: bool | None) -> str | None:
        if self.site.release.has(behaviours.NATIVE_CDI):
            uses_hook = self.site.runtime == "cri-o" and not uses_cdi
        else:
            uses_hook = self.site.runtime != "containerd"
        return None if uses_hook else name

    def uses_cdi_hook(self) -> None:
        if self.has("cdi.enabled") and self.has("toolkit.enabled"):
            self.reads("toolkit.installDir")

    def sees_driver(self) -> None:
        self.reads("hostPaths.rootFS", "hostPaths.driverInstallDir")


def leftover_secrets(site: Site) -> list[str]:
    """Up to v25.10, two pods with no validation step still get the validator's pull secrets."""
    return ["validator"] if site.release.has(behaviours.LEFTOVER_VALIDATOR_SECRETS) else []


def daemon_set(site: Site, name: str, label: str, is_driver: bool = False) -> Template:
    """The start of the template of any DaemonSet that a ClusterPolicy makes."""
    template = Template(site, name, label, is_driver=is_driver)
    template.common()
    return template


def gpu_cluster_template(site: Site, name: str, label: str) -> Template:
    """The start of any template that a GPUCluster makes. Its tolerations are added to the built-in ones."""
    template = Template(site, name, label)
    template.metadata()
    template.reads("daemonsets.tolerations", compared_as=without_blanks)
    return template
