"""What each Kubernetes distribution needs from the operator's settings."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree

_NVIDIA = "https://docs.nvidia.com/datacenter/cloud-native/gpu-operator/latest"
_K3S_SOCKET = "/run/k3s/containerd/containerd.sock"
_GOOGLE_DRIVER = "/home/kubernetes/bin/nvidia"


class Need(NamedTuple):
    """A setting that the preset makes. A path of one word in capitals is a variable of the toolkit."""

    path: str
    value: str | bool
    why: str
    """What goes wrong without it."""
    certain: bool = True
    """False where sources differ or some clusters do without, so that another value is only a warning."""
    since: str = "0"
    until: str = "999"
    when: tuple[str, bool] | None = None
    """A switch, and the position in which the need arises."""


@dataclass(frozen=True)
class Platform:
    title: str
    source: str
    on_host: dict[str, bool] = field(default_factory=dict)
    """The operands that the nodes already have, each with whether the operator's own can ever work there."""
    needs: tuple[Need, ...] = ()
    plugin_opt_out: Tree = field(default_factory=dict)
    """Node labels that keep the cloud's own device plugin off a node."""
    quota: bool = False
    """Whether pods of a critical priority class need a ResourceQuota."""
    taints_gpu_nodes: bool = False
    """Whether the cloud itself taints them with nvidia.com/gpu."""
    folder: str = ""
    """Part of the path of containerd's configuration here, and nowhere else."""

    def needs_of(self, release: Release) -> list[Need]:
        return [need for need in self.needs if release.since(need.since) and release.until(need.until)]


def _socket(path: str) -> Need:
    return Need("CONTAINERD_SOCKET", path, "The toolkit cannot reach containerd.")


def _config(path: str, certain: bool = True, since: str = "0", until: str = "999") -> Need:
    return Need(
        "CONTAINERD_CONFIG", path, "The toolkit edits a file that containerd may not read.", certain, since, until
    )


def _read_config_from(source: str, certain: bool) -> Need:
    why = "The toolkit may rewrite containerd's configuration from the wrong source, and containerd then fails."
    return Need("RUNTIME_CONFIG_SOURCE", source, why, certain, since="25.10")


_GKE_OPT_OUT = {"gke-no-default-nvidia-gpu-device-plugin": "true"}
_EKS = "https://docs.aws.amazon.com/eks/latest/userguide/ml-eks-optimized-ami.html"
_TOOLKIT_ON = ("toolkit.enabled", True)
_GOOGLE_CDI = "Containers do not get Google's driver."

PLATFORMS = {
    "k3s": Platform(
        "k3s",
        "https://docs.k3s.io/advanced#nvidia-container-runtime",
        needs=(_socket(_K3S_SOCKET), _config("/var/lib/rancher/k3s/agent/etc/containerd/config.toml", certain=False)),
        folder="/rancher/k3s/",
    ),
    "rke2": Platform(
        "RKE2",
        "https://docs.rke2.io/add-ons/gpu_operators",
        needs=(
            _socket(_K3S_SOCKET),
            _config("/var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl", certain=False, until="25.3"),
            Need("cdi.enabled", False, "CDI does not work on RKE2 in this release.", until="25.3"),
        ),
        folder="/rancher/rke2/",
    ),
    "k0s": Platform(
        "k0s",
        "https://github.com/NVIDIA/gpu-operator/issues/1835",
        needs=(
            _socket("/run/k0s/containerd.sock"),
            _config("/etc/k0s/containerd.d/nvidia.toml", until="25.3"),
            _config("/run/k0s/containerd-cri.toml", certain=False, since="25.10"),
            Need(
                "RUNTIME_DROP_IN_CONFIG",
                "/etc/k0s/containerd.d/nvidia.toml",
                "The toolkit writes a nested import that takes k0s's containerd down.",
                since="25.10",
            ),
        ),
        folder="/k0s/",
    ),
    "microk8s": Platform(
        "MicroK8s",
        f"{_NVIDIA}/getting-started.html",
        needs=(
            _socket("/var/snap/microk8s/common/run/containerd.sock"),
            _config("/var/snap/microk8s/current/args/containerd-template.toml"),
            _read_config_from("file=/var/snap/microk8s/current/args/containerd.toml", certain=True),
        ),
        folder="/microk8s/",
    ),
    "talos": Platform(
        "Talos",
        "https://github.com/siderolabs/talos/issues/9014",
        on_host={"driver": False, "toolkit": False},
        needs=(Need("hostPaths.driverInstallDir", "/usr/local", "The validator may not find the driver.", False),),
    ),
    "openshift": Platform(
        "OpenShift",
        "https://docs.nvidia.com/datacenter/cloud-native/openshift/latest/install-gpu-ocp.html",
        needs=(
            Need("operator.scc", True, "The operator's pod may be refused.", False, when=("operator.enabled", True)),
        ),
    ),
    "oke": Platform(
        "OKE",
        "https://github.com/NVIDIA/aicr/blob/main/docs/integrator/oke-gpu-setup.md",
        on_host={"driver": True, "toolkit": True, "devicePlugin": True},
        plugin_opt_out={"oci.oraclecloud.com/disable-gpu-device-plugin": "true"},
        taints_gpu_nodes=True,
    ),
    "eks-al2023": Platform("EKS with Amazon Linux 2023", _EKS, on_host={"driver": False, "toolkit": True}),
    "eks-bottlerocket": Platform(
        "EKS with Bottlerocket",
        _EKS,
        on_host={"driver": False, "toolkit": False, "devicePlugin": True, "migManager": True},
    ),
    "eks-ubuntu": Platform("EKS with Ubuntu", f"{_NVIDIA}/amazon-eks.html"),
    "gke-cos": Platform(
        "GKE with Container-Optimized OS",
        f"{_NVIDIA}/google-gke.html",
        on_host={"driver": False, "devicePlugin": True},
        needs=(
            Need("hostPaths.driverInstallDir", _GOOGLE_DRIVER, "Operands do not find Google's driver."),
            Need("toolkit.installDir", _GOOGLE_DRIVER, "The usual folder is read-only.", when=_TOOLKIT_ON),
            Need("cdi.enabled", True, _GOOGLE_CDI, when=_TOOLKIT_ON),
            Need("cdi.default", True, _GOOGLE_CDI, until="25.3", when=_TOOLKIT_ON),
            _read_config_from("file", certain=False),
        ),
        plugin_opt_out=_GKE_OPT_OUT,
        quota=True,
        taints_gpu_nodes=True,
    ),
    "gke-ubuntu": Platform(
        "GKE with Ubuntu",
        f"{_NVIDIA}/google-gke.html",
        needs=(_read_config_from("file", certain=False),),
        plugin_opt_out=_GKE_OPT_OUT,
        quota=True,
        taints_gpu_nodes=True,
    ),
    "aks": Platform(
        "AKS",
        f"{_NVIDIA}/microsoft-aks.html",
        needs=(
            _read_config_from("file", certain=False),
            Need(
                "operator.runtimeClass",
                "nvidia-container-runtime",
                "AKS's own toolkit registers only that handler, so operand pods cannot start.",
                when=("toolkit.enabled", False),
            ),
        ),
    ),
}
# Each cloud's default node image for GPUs.
PLATFORMS |= {"eks": PLATFORMS["eks-al2023"], "gke": PLATFORMS["gke-cos"]}
