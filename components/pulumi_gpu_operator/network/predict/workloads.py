"""The DaemonSets and Deployments that the controller makes of a policy, and what goes into their pod templates.

Source: manifests/ and pkg/state/ in github.com/Mellanox/network-operator v26.4.1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pulumi_gpu_operator.core.comparison import amounts, as_written, when_known, without_blanks
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.tree import Path, Tree, get, split_path
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, OS_VERSION, Nodes
from pulumi_gpu_operator.network import behaviours
from pulumi_gpu_operator.network.releases import network_release
from pulumi_gpu_operator.network.render.containers import reference_of
from pulumi_gpu_operator.network.render.policies import as_json
from pulumi_gpu_operator.network.sections import ROOT, Policy, is_digest

from .nodes import ARCH, nodes_of
from .policies import init_container_image, policies_in_effect

WAIT_LABEL = "network.nvidia.com/operator.mofed.wait"
DRIVER_CONTAINER = "mofed-container"
INIT_CONTAINER: Path = (*ROOT, "operator", "ofedDriver", "initContainer")
_NIC, _DRIVER_READY = {NIC_PRESENT: "true"}, {WAIT_LABEL: "false"}
_BIN, _CONF = "cniBinDirectory", "cniNetworkDirectory"
_PROBES = {"startupProbe": (30, 10, 10, 120), "livenessProbe": (10, 30, 10, 1), "readinessProbe": (10, 30, 10, 1)}
_PROBE_FIELDS = ("initialDelaySeconds", "periodSeconds", "timeoutSeconds", "failureThreshold")
_DRIVER_VARIABLES = {"CREATE_IFNAMES_UDEV": "true", "NVIDIA_NIC_DRIVERS_INVENTORY_PATH": "/mnt/drivers-inventory"}


@dataclass(frozen=True)
class Operand:
    section: str
    name: str
    container: str
    """As `containerResources` names it."""
    kind: Literal["DaemonSet", "Deployment"] = "DaemonSet"
    node_selector: Tree = field(default_factory=dict)
    settings: tuple[str, ...] = ()
    """The policy's other settings that are in its pod template."""
    directories: tuple[str, ...] = ()
    """The operator's settings that are."""


_NIC_CONFIGURATION = tuple(f"nicConfigurationOperator.{key}" for key in ("env", "logLevel", "nicFirmwareStorage"))
OPERANDS = (
    Operand(
        "rdmaSharedDevicePlugin",
        "rdma-shared-dp-ds",
        "rdma-shared-dp",
        node_selector=_NIC | _DRIVER_READY,
        settings=("rdmaSharedDevicePlugin.useCdi",),
    ),
    Operand(
        "sriovDevicePlugin",
        "network-operator-sriov-device-plugin",
        "kube-sriovdp",
        node_selector=_NIC | _DRIVER_READY,
        settings=("sriovDevicePlugin.useCdi",),
    ),
    Operand("secondaryNetwork.multus", "kube-multus-ds", "kube-multus", directories=(_BIN, _CONF)),
    Operand("secondaryNetwork.cniPlugins", "cni-plugins-ds", "cni-plugins", directories=(_BIN,)),
    Operand("secondaryNetwork.ipoib", "kube-ipoib-cni-ds", "ipoib-cni", directories=(_BIN,)),
    Operand("nvIpam", "nv-ipam-node", "nv-ipam-node", directories=(_BIN, _CONF)),
    Operand("nvIpam", "nv-ipam-controller", "nv-ipam-controller", "Deployment", settings=("nvIpam.enableWebhook",)),
    Operand("nicFeatureDiscovery", "nic-feature-discovery-ds", "nic-feature-discovery"),
    Operand(
        "docaTelemetryService",
        "doca-telemetry-service",
        "doca-telemetry-service",
        node_selector=_NIC | _DRIVER_READY,
        settings=("docaTelemetryService.config",),
    ),
    Operand(
        "ibKubernetes",
        "ib-kubernetes",
        "ib-kubernetes",
        "Deployment",
        settings=(
            *("ibKubernetes.ufmSecret", "ibKubernetes.periodicUpdateSeconds"),
            *("ibKubernetes.pKeyGUIDPoolRangeStart", "ibKubernetes.pKeyGUIDPoolRangeEnd"),
        ),
    ),
    Operand(
        "nicConfigurationOperator.operator",
        "nic-configuration-operator",
        "nic-configuration-operator",
        "Deployment",
        settings=_NIC_CONFIGURATION,
    ),
    Operand(
        "nicConfigurationOperator.configurationDaemon",
        "nic-configuration-daemon",
        "nic-configuration-daemon",
        node_selector=_DRIVER_READY,
        settings=_NIC_CONFIGURATION,
    ),
    Operand(
        "spectrumXOperator",
        "spectrum-x-flowcontroller",
        "spectrum-x-flowcontroller",
        node_selector=_NIC,
        settings=("spectrumXOperator.xPlane",),
        directories=(_BIN,),
    ),
)
_DRIVER = Operand("ofedDriver", "mofed", DRIVER_CONTAINER, node_selector=_NIC)
_HASHED_CONFIG = ("rdmaSharedDevicePlugin", "sriovDevicePlugin", "secondaryNetwork.multus")


@dataclass(frozen=True)
class Workload:
    name: str
    """A driver's has <os> and <kernel hash> where the nodes' facts are missing."""
    operand: Operand
    policy: Policy
    image: Image
    node_selector: Tree
    template: dict[Path, Any] = field(repr=False)
    """What its pod template is made from, by the setting's path, such that equal templates have equal values."""
    nodes: tuple[Nodes, ...] = ()
    """For a driver, the groups that it is for."""

    @property
    def is_driver(self) -> bool:
        return self.operand is _DRIVER


def workloads(config: Config, nodes: Sequence[Nodes] | None = None) -> list[Workload]:
    """`nodes` are live ones, in place of the pools."""
    found: list[Workload] = []
    for policy in policies_in_effect(config):
        if get(policy.spec, "ofedDriver") is not None:
            groups = nodes_of(config, policy) if nodes is None else _with_nic(policy, nodes)
            found += _drivers(config, policy, groups)
        found += [_workload(config, policy, each) for each in OPERANDS if get(policy.spec, each.section) is not None]
    return found


def kernel_hash(kernel: str) -> str:
    """FNV-1a in decimal, with each digit replaced as Kubernetes does to keep words out of names."""
    value = 0x811C9DC5
    for byte in kernel.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return str(value).translate(str.maketrans("0123456789", "456789bcdf"))


def _with_nic(policy: Policy, nodes: Sequence[Nodes]) -> list[Nodes]:
    wanted = _NIC | policy.spec.get("nodeSelector", {})
    return [group for group in nodes if not group.complete or wanted.items() <= group.labels.items()]


def _section(policy: Policy, operand: Operand) -> Tree:
    """With what it takes from `global`."""
    own = get(policy.spec, operand.section)
    return dict(get(policy.spec, "global", {})) | {
        key: value for key, value in own.items() if as_written(value) is not None
    }


def _workload(config: Config, policy: Policy, operand: Operand) -> Workload:
    at, section = (*policy.at, *split_path(operand.section)), _section(policy, operand)
    template: dict[Path, Any] = {(*at, key): section.get(key) for key in (*IMAGE_PARTS, "imagePullSecrets")}
    template[*at, "containerResources"] = _resources(section, operand)
    placement: tuple[str, ...] = ("tolerations", "nodeAffinity", "nodeSelector")
    if operand.kind == "Deployment":
        placement = ("deploymentTolerations", "deploymentNodeAffinity")
    for key in (*placement, *operand.settings):
        template[*policy.at, *split_path(key)] = as_written(without_blanks(get(policy.spec, key)))
    for key in operand.directories:
        template[*ROOT, "operator", key] = get(config.values, (*ROOT, "operator", key))
    if operand.section in _HASHED_CONFIG:
        text = as_json(section.get("config"))
        is_hashed = "networkOperator" not in config.values or network_release(config).has(
            behaviours.CONFIG_RESTARTS_PODS
        )
        template[*at, "config"] = text if is_hashed else text is not None
    selector = operand.node_selector | policy.spec.get("nodeSelector", {})
    return Workload(operand.name + policy.suffix, operand, policy, Image(reference_of(section), at), selector, template)


def _resources(section: Tree, operand: Operand) -> Any:
    listed = section.get("containerResources", [])
    own = amounts([{**each, "name": None} for each in listed if each["name"] == operand.container])
    # Any list at all takes a container's default resources away. The driver has none.
    return own if operand is _DRIVER else [own, bool(listed)]


def driver_of(config: Config, policy: Policy) -> Workload:
    """What all the driver DaemonSets of a policy have in common."""
    common, section = _workload(config, policy, _DRIVER), _section(policy, _DRIVER)
    template = common.template | {(*common.image.path, key): value for key, value in _driver_settings(section).items()}
    for key in ("certConfig", "repoConfig"):
        if (files := get(section, (key, "data"))) is not None:
            # Each file is mounted by its name.
            template[*common.image.path, key, "data"] = sorted(files)
    template[INIT_CONTAINER] = init_container_image(config)
    return replace(common, template=template)


def _drivers(config: Config, policy: Policy, groups: Sequence[Nodes]) -> Iterator[Workload]:
    """One for each operating system and kernel."""
    common = driver_of(config, policy)
    alike: dict[tuple[str | None, str | None], list[Nodes]] = {}
    for group in groups:
        alike.setdefault((group.os, group.kernel), []).append(group)
    for (system, kernel), members in alike.items():
        facts = {key: members[0].label(key) for key in (OS_ID, OS_VERSION, KERNEL)}
        yield replace(
            common,
            name=f"mofed-{system or '<os>'}-{kernel_hash(kernel) if kernel else '<kernel hash>'}{policy.suffix}-ds",
            image=driver_image(policy, members[0]),
            node_selector=common.node_selector | {key: value for key, value in facts.items() if value},
            nodes=tuple(members),
        )


def driver_image(policy: Policy, group: Nodes) -> Image:
    """Without `forcePrecompiled` it is the one that compiles, though the controller prefers any precompiled one."""
    at, section = (*policy.at, "ofedDriver"), _section(policy, _DRIVER)
    if is_digest(section.get("version")):
        return Image(reference_of(section), at)
    arch = group.label(ARCH) or "amd64"
    parts, needs = [group.os or "<os>", arch], [] if group.os else ["--node-os"]
    if section.get("forcePrecompiled"):
        parts.insert(0, group.kernel or "<kernel>")
        needs += [] if group.kernel else ["--kernel"]
    reference = when_known("-".join, [reference_of(section), *parts])
    return Image(reference, at, " and ".join(needs) or None, tuple(parts))


def _driver_settings(section: Tree) -> Tree:
    variables = [without_blanks(variable) for variable in section.get("env", [])]
    names = [variable["name"] for variable in variables]
    variables += [{"name": name, "value": value} for name, value in _DRIVER_VARIABLES.items() if name not in names]
    settings = {"env": variables, "terminationGracePeriodSeconds": section.get("terminationGracePeriodSeconds", 300)}
    for probe, defaults in _PROBES.items():
        written = [get(section, (probe, key), 0) for key in _PROBE_FIELDS]
        settings[probe] = [own if own >= 1 else default for own, default in zip(written, defaults, strict=True)]
    for key in ("certConfig", "repoConfig"):
        settings[key] = as_written(get(section, (key, "name")))
    return settings
