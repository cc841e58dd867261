"""NVIDIADriver: a driver for some of the nodes."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pulumi_gpu_operator.core.comparison import differs, labels_without, value_at, without_blanks
from pulumi_gpu_operator.core.kubernetes.pods import PodSecurityContext
from pulumi_gpu_operator.core.kubernetes.scheduling import NodeAffinity, Toleration
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, Crd, Since, cel
from pulumi_gpu_operator.core.model.scalars import Annotations, Labels, Name, Reference, Text
from pulumi_gpu_operator.core.pod_template import Input
from pulumi_gpu_operator.core.tree import Tree, merge, pick, put
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver

from .driver import DriverSettings, Licence, driver_contents
from .driver_pod import STARTUP_PROBE, installs_driver
from .gds import Gdrcopy, Gds
from .operand import ConfigFiles, Content, Section
from .template import Site, Template
from .upgrades import UpgradePolicy

_RESERVED = "app.kubernetes.io/"
_CONFIG_MAPS = ("repoConfig.name", "virtualTopologyConfig.name", "licensingConfig.name")
_IMAGE = "nvcr.io/nvidia/driver"
# What the CRD and the controller take for unset fields.
_UNSET = {"image": _IMAGE, "licensingConfig": {"nlsEnabled": True}}
# What the API server puts in the place of a probe's zeros.
_PROBE_ZEROS = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_IMMUTABLE = cel("self == oldSelf", "cannot change: create another NVIDIADriver")


class NvidiaDriverLicensing(Licence):
    """The vGPU licence of a guest driver."""

    name: Reference | None = None
    """A ConfigMap with the licence files. Deprecated since v25.10, as it keeps the token outside a Secret."""


class NvidiaDriverUpgradePolicy(UpgradePolicy):
    """How a change to this driver is rolled out over its nodes."""

    auto_upgrade: Annotated[bool | None, Crd(default=True)] = None


class NvidiaDriverArgs(Section, DriverSettings):
    """A driver for the nodes that a selector picks."""

    key: ClassVar[str] = "nvidiaDrivers"
    contents: ClassVar[tuple[Content, ...]] = driver_contents(*_CONFIG_MAPS)

    name: Annotated[Name, LOCAL]
    """The object's name. Changing it removes the driver from its nodes."""
    inherit: Annotated[bool | None, LOCAL] = None
    """Start from the `driver`, `gds`, `gdrcopy` and `daemonsets` settings, as it does unless this is false."""
    default: Annotated[bool | None, Since("v26.7.0"), Crd(default=False, required=True)] = None
    """Serve the nodes that no other NVIDIADriver selects."""
    driver_type: Annotated[
        Literal["gpu", "vgpu", "vgpu-host-manager"] | None, Crd(default="gpu", required=True), _IMMUTABLE
    ] = None
    """The data-centre driver, a vGPU guest driver, or the vGPU host manager. Immutable."""
    use_precompiled: Annotated[bool | None, _IMMUTABLE] = None
    """Use an image built for the node's kernel, so that nothing is compiled or downloaded there. Immutable."""
    image: Annotated[Text | None, Crd(default=_IMAGE, required=True)] = None
    node_selector: Labels | None = None
    """The nodes that get this driver. No node may match two drivers."""
    node_affinity: NodeAffinity | None = None
    """The CRD accepts it, but the operator does not apply it."""
    tolerations: list[Toleration] | None = None
    """Tolerations beside the built-in one for nvidia.com/gpu."""
    labels: Labels | None = None
    """Labels on the driver's pods. A change restarts them."""
    annotations: Annotations | None = None
    """Annotations on the driver's pods. A change restarts them."""
    priority_class_name: Reference | None = None
    """The priority class of the driver's pods."""
    pod_security_context: Annotated[PodSecurityContext | None, Since("v26.3.0")] = None
    upgrade_policy: Annotated[NvidiaDriverUpgradePolicy | None, Since("v26.7.0")] = None
    gds: Gds | None = None
    gdrcopy: Gdrcopy | None = None
    repo_config: ConfigFiles | None = None
    """Package repositories from which the driver container fetches kernel headers."""
    licensing_config: NvidiaDriverLicensing | None = None
    virtual_topology_config: ConfigFiles | None = None
    """Configuration for the vGPU topology daemon, in `nvidia-topologyd.conf`."""

    @classmethod
    def owner(cls, values: Tree) -> str:
        return f"gpu-{values['name'].replace('.', '-')}"

    @classmethod
    def template(cls, site: Site, spec: ResolvedDriver) -> Template:
        """The pod of one NVIDIADriver. In its paths the spec is `driver`, with `gds` and `gdrcopy` beside it."""
        values = {
            "driver": merge(_UNSET, _shared_files(site, spec), dict(spec)),
            **pick(spec, ("gds", "gdrcopy")),
            "hostPaths": {"rootFS": "/"},
        }
        if site.values["policyKind"] == "ClusterPolicy":
            values |= pick(site.values, ["hostPaths"])
        hosts_vgpus = spec["driverType"] == "vgpu-host-manager"
        name, label = f"nvidia-{spec['driverType']}-driver", "vgpu-manager" if hosts_vgpus else "driver"
        pod = Template(replace(site, values=values), name, label, is_driver=True)
        sidecars = installs_driver(pod, *_CONFIG_MAPS)
        pod.pulls_with("driver", "driver.manager", *sidecars, repeats=True)
        pod.reads("driver.secretEnv", installs=True)
        if site.release.has(behaviours.DRIVER_CONFIG_DIGEST):
            # The digest takes these as they are written, whether or not the pod uses them.
            for path in ("hostPaths.rootFS", "driver.repoConfig.name", "driver.certConfig.name"):
                pod.reads_without_fallback(path, installs=True)
            arguments = pod.setting("driver.args")
            pod.inputs["arguments in the digest"] = Input(arguments, {"driver.args": arguments}, installs=True)
        pod.reads("driver.annotations", "driver.priorityClassName", "driver.nodeSelector")
        pod.reads("driver.labels", compared_as=labels_without(lambda key: key == "app" or key.startswith(_RESERVED)))
        pod.reads("driver.tolerations", "driver.podSecurityContext", compared_as=without_blanks)
        pod.reads("driver.rdma.useHostMofed", installs=pod.setting("driver.rdma.enabled") is not None)
        pod.inputs.pop("gds.imagePullPolicy", None)
        if not hosts_vgpus:
            delay = {"initialDelaySeconds": 5} if spec.get("usePrecompiled") else {}
            pod.reads("driver.startupProbe", compared_as=_as_stored, fallback=STARTUP_PROBE | delay)
        pod.refusal = pod.refusal or _refusal(pod, sidecars)
        return pod


def _shared_files(site: Site, spec: ResolvedDriver) -> Tree:
    """The files of each ConfigMap that the driver only names, and whose data another section gives."""
    files: Tree = {}
    for key in ("repoConfig", "certConfig", "kernelModuleConfig"):
        if (name := value_at(spec, (key, "name"))) is None:
            continue
        for section in (site.values["driver"], site.values["vgpuManager"], *site.values["nvidiaDrivers"]):
            names = (value_at(section, (key, spelling)) for spelling in ("name", "configMapName"))
            data = value_at(section, (key, "data"))
            if data is not None and any(other is name or differs(other, name) is False for other in names):
                put(files, (key, "data"), data)
    return files


def _as_stored(probe: Any) -> Any:
    return {"initialDelaySeconds": 0, **_PROBE_ZEROS, **probe} if isinstance(probe, dict) else probe


def _refusal(pod: Template, sidecars: list[str]) -> str:
    version = pod.setting("driver.version")
    if pod.setting("driver.usePrecompiled") and isinstance(version, str) and "sha256:" in version:
        return "a precompiled driver cannot be named by digest"
    with_secrets = [
        s for s in ("driver", "driver.manager", *sidecars) if pod.setting(f"{s}.imagePullSecrets") is not None
    ]
    if "gdrcopy" in with_secrets and len(with_secrets) > 1:
        return "its template breaks on GDRCopy's pull secrets beside any other"
    return ""
