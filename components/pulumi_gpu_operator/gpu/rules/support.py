"""The release against what NVIDIA validates it with, and against ends of life."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.gpu.facts.driver_images import ENDED_BRANCHES
from pulumi_gpu_operator.gpu.facts.drivers import older, os_id
from pulumi_gpu_operator.gpu.facts.support import FIRST_KUBERNETES, matrix_of
from pulumi_gpu_operator.gpu.predict.drivers import drivers, opts_out

from .runtime import runtime
from .sources import docs
from .subjects import is_addon

_SUPPORT = docs("platform-support")
_LIFE_CYCLE = docs("life-cycle-policy")
_KUBERNETES = "cluster.kubernetesVersion"


def _follows_matrix(config: Config) -> bool:
    """Oracle validates its add-on itself, and OpenShift has a list of its own."""
    return not is_addon(config) and config["platform"] != "openshift"


def _is_outside(version: tuple[int, ...], first: str, last: str) -> bool:
    return older(version, numbers(first)) or version[:2] > numbers(last)


@rule("warning", fix="Use a release that NVIDIA validates with this version.", source=_SUPPORT)
def kubernetes_not_validated(config: Config) -> Problems:
    """NVIDIA validates the release with the cluster's version of Kubernetes. It is an error if the CRDs are refused."""
    if not _follows_matrix(config):
        return
    first, last = matrix_of(config.release).kubernetes
    version = numbers(config.fact(_KUBERNETES))
    validated = f"{config.release.version} is validated with Kubernetes {first} to {last}."
    if older(version, numbers(FIRST_KUBERNETES)):
        message = f"The operator's CRDs need Kubernetes {FIRST_KUBERNETES}. {validated}"
        yield Problem(_KUBERNETES, message, "Upgrade the cluster.", "error")
    elif _is_outside(version, first, last):
        yield Problem(_KUBERNETES, validated)


@rule("warning", fix="Use a release that NVIDIA validates with this version.", source=_SUPPORT)
def runtime_not_validated(config: Config) -> Problems:
    """NVIDIA validates the release with the nodes' version of containerd."""
    if not _follows_matrix(config):
        return
    first, last = matrix_of(config.release).containerd
    name, version = runtime(config)
    if name == "containerd" and _is_outside(version, first, last):
        message = f"{config.release.version} is validated with containerd {first} to {last}."
        yield Problem("cluster.containerRuntime", message)


@rule("warning", fix="Use one of those OS versions, or a release that is validated with yours.", source=_SUPPORT)
def os_not_validated(config: Config) -> Problems:
    """NVIDIA validates the release with the nodes' version of Ubuntu or RHEL."""
    if not _follows_matrix(config):
        return
    systems = matrix_of(config.release).systems
    for at, pool in config.pools_with("os", "--node-os"):
        os = known(pool["os"])
        name = os_id(os)
        if name not in systems or opts_out(pool):
            continue
        # A major version alone, as in rhel9, stands for any of its minor versions.
        version = numbers(os.removeprefix(name))
        if not any(numbers(listed)[: len(version)] == version[:2] for listed in systems[name]):
            message = f"{config.release.version} is validated with {name} {', '.join(systems[name])}, and not {os}."
            yield Problem((*at, "os"), message)


@rule("warning", fix="Use a driver branch that is validated with the release.", source=_LIFE_CYCLE, pack="production")
def driver_branch_not_validated(config: Config) -> Problems:
    """The driver is of a branch that NVIDIA validates with the release."""
    for driver in drivers(config):
        if not driver.version or driver.hosts_vgpus:
            continue
        branches = matrix_of(config.release).branches
        if driver.version[0] not in branches:
            message = f"Branch {driver.version[0]} is not validated with {config.release.version}."
            yield Problem(driver.at("version"), message, f"Use one of {', '.join(map(str, branches))}.")


@rule("warning", fix="Move to a branch that is still built, such as 580.", source=_LIFE_CYCLE, pack="production")
def driver_branch_ended(config: Config) -> Problems:
    """A driver that you choose is of a branch that still gets fixes. `release-age` covers the default driver."""
    default = get(config.release.defaults, "driver.version")
    for driver in drivers(config):
        if driver.hosts_vgpus or not driver.version or driver["version"] == default:
            continue
        if driver.version[0] in ENDED_BRANCHES:
            month, source = ENDED_BRANCHES[driver.version[0]]
            message = f"NVIDIA's images of branch {driver.version[0]} ended in {month} ({source})."
            yield Problem(driver.at("version"), message)
