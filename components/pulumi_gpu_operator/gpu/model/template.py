"""A pod template of the operator's, as the images that it runs and the settings that it is made from.

Source: controllers/object_controls.go, assets/ and manifests/ in github.com/NVIDIA/gpu-operator.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from pulumi_gpu_operator.core.comparison import (
    amounts,
    as_written,
    derived,
    labels_without,
    value_at,
    variables,
    variables_by_name,
    without_blanks,
)
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS, image_parts, joined
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.gpu import behaviours

Suffix: TypeAlias = Literal["", "os", "kernel"]
DEPLOY_LABEL = "nvidia.com/gpu.deploy."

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
    """What a template is made from."""

    values: Tree
    release: Release
    runtime: str = "containerd"
    openshift: bool = False

    @property
    def driver_toolkit(self) -> bool:
        """Whether OpenShift's Driver Toolkit builds the kernel modules, in a DaemonSet for each RHCOS version."""
        wanted = value_at(self.values, "operator.use_ocp_driver_toolkit") is not False
        return self.openshift and wanted and as_written(value_at(self.values, "driver.usePrecompiled")) is None


class Input(NamedTuple):
    """One thing in a template."""

    value: Any
    sources: dict[str, Any]
    """The settings that decide it, by path."""
    installs: bool = False
    """It is in the digest by which the operator tells a new driver from a new pod for the same one."""


class ImageUse(NamedTuple):
    section: str
    """The path of the image's settings."""
    parts: tuple[Any, ...]
    """Its repository, name and version, each None where it is unset."""
    reference: Any
    """Those joined."""
    suffix: Suffix = ""
    """What the operator appends for the node. The kernel comes with the OS."""


@dataclass
class Template:
    """Records each setting as it is read, so that two templates differ just where the operator's would."""

    site: Site
    name: str
    label: str
    """Ends the node label that schedules it. Empty for a Deployment."""
    selector: Tree = field(default_factory=dict)
    """Further labels that a node needs."""
    is_driver: bool = False
    images: dict[str, ImageUse] = field(default_factory=dict)
    """By container."""
    inputs: dict[str, Input] = field(default_factory=dict)
    refusal: str = ""
    """Why the operator will not create or update it."""

    def setting(self, path: str, fallback: Any = None) -> Any:
        """A value, without making it part of the template."""
        value = as_written(value_at(self.site.values, path))
        return value if value is not None else fallback or _FALLBACKS.get(path.rpartition(".")[2])

    def reads(
        self, *paths: str, meaning: Callable[[Any], Any] = as_written, fallback: Any = None, installs: bool = False
    ) -> None:
        for path in paths:
            self.holds(path, meaning(self.setting(path, fallback)), installs)

    def holds(self, path: str, value: Any, installs: bool = False) -> None:
        """Records what one setting comes to."""
        self.inputs[path] = Input(value, {path: value}, installs)

    def copies(self, path: str, installs: bool = False) -> None:
        """For a place where an unset field is not the same as its usual fallback."""
        self.holds(path, as_written(value_at(self.site.values, path)), installs)

    def has(self, path: str, installs: bool = False) -> bool:
        """Reads a switch or a name, and tells whether it is set. One that is not known may be."""
        self.holds(path, value := self.setting(path), installs)
        return value is not None

    def combines(self, what: str, compute: Callable[..., Any], *paths: str) -> None:
        """For a value that several settings decide together."""
        sources = {path: self.setting(path) for path in paths}
        self.inputs[what] = Input(derived(compute, *sources.values()), sources)

    def runs(self, container: str, section: str, suffix: Suffix = "") -> None:
        parts = image_parts(self.site.values, section)
        use = self.images[container] = ImageUse(section, parts, joined(parts), suffix)
        sources = {f"{section}.{key}": part for key, part in zip(IMAGE_PARTS, parts, strict=True)}
        self.inputs[f"{section} image"] = Input(use.reference, sources, self.is_driver)
        self.reads(f"{section}.imagePullPolicy")

    def pulls_with(self, *sections: str, repeats: bool = False) -> None:
        def names(*lists: list[str] | None) -> list[str]:
            every = [name for some in lists for name in some or []]
            return every if repeats else list(dict.fromkeys(every))

        self.combines("pull secrets", names, *(f"{section}.imagePullSecrets" for section in sections))

    def env(self, section: str) -> None:
        path = f"{section}.env"
        self.reads(path, meaning=variables)
        if self.is_driver:
            self.inputs[f"{path} by name"] = self.inputs[path]._replace(
                value=variables_by_name(self.setting(path)), installs=True
            )

    def resources(self, section: str) -> None:
        self.reads(f"{section}.resources", meaning=amounts)

    def files(self, name: str, data: str) -> None:
        """A ConfigMap that is mounted file by file, so that its keys are in the template and their text is not."""
        if self.has(name, installs=self.is_driver) and (files := self.setting(data)) is not None:
            self.holds(data, files if files is UNKNOWN else sorted(files), self.is_driver)

    def main(self, container: str, section: str, *pulls_first: str, args: bool = True, suffix: Suffix = "") -> None:
        """The container that a section's own settings describe."""
        self.runs(container, section, suffix)
        self.pulls_with(*pulls_first, section)
        self.resources(section)
        self.env(section)
        self.reads(f"{section}.hostNetwork", *[f"{section}.args"] * args)

    def validates(self, *steps: str) -> None:
        """Init containers that wait for a layer below."""
        for step in steps:
            self.runs(f"{step}-validation", "validator")
            if step in ("driver", "toolkit"):
                self.env(f"validator.{step}")
        if self.site.release.has(behaviours.VALIDATION_STEPS_HAVE_RESOURCES):
            self.resources("validator")

    def common(self, placed: bool = True) -> None:
        """The `daemonsets` settings. Unless `placed`, the asset has no toleration or priority to fall back on."""
        self.metadata()
        self.reads("daemonsets.tolerations", meaning=without_blanks, fallback=[GPU_TOLERATION] if placed else None)
        self.reads("daemonsets.podSecurityContext", meaning=without_blanks)
        (self.reads if placed else self.copies)("daemonsets.priorityClassName")

    def metadata(self) -> None:
        self.reads("daemonsets.labels", meaning=labels_without(lambda key: key in ("app", "app.kubernetes.io/part-of")))
        self.reads("daemonsets.annotations")

    def gets_gpus(self) -> None:
        """Through a runtime class, or an annotation for the NRI plugin."""
        release, runtime = self.site.release, self.site.runtime

        def runtime_class(name: str, cdi: bool | None) -> str | None:
            by_hook = runtime == "cri-o" and not cdi if release.has(behaviours.NATIVE_CDI) else runtime != "containerd"
            return None if by_hook else name

        if not self.has("cdi.nriPluginEnabled"):
            self.combines("runtime class", runtime_class, "operator.runtimeClass", "cdi.enabled")

    def uses_cdi_hook(self) -> None:
        if self.has("cdi.enabled") and self.has("toolkit.enabled"):
            self.reads("toolkit.installDir")

    def sees_driver(self) -> None:
        self.reads("hostPaths.rootFS", "hostPaths.driverInstallDir")


def leftover_secrets(site: Site) -> list[str]:
    """Up to v25.10, two pods with no validation step still get the validator's pull secrets."""
    return ["validator"] if site.release.has(behaviours.LEFTOVER_VALIDATOR_SECRETS) else []


def daemon_set(site: Site, name: str, label: str, is_driver: bool = False) -> Template:
    """One of a ClusterPolicy's."""
    template = Template(site, name, label, is_driver=is_driver)
    template.common()
    return template


def claiming(site: Site, name: str, label: str) -> Template:
    """One of a GPUCluster's, whose tolerations are added to the built-in ones."""
    template = Template(site, name, label)
    template.metadata()
    template.reads("daemonsets.tolerations", meaning=without_blanks)
    return template
