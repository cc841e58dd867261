"""Secondary networks, which the operator calls ready whether or not a pod can join them."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get
from pulumi_gpu_operator.network.resources_offered import as_tree, plugin_resources
from pulumi_gpu_operator.network.sections import NETWORK_LISTS, ROOT

from .subjects import (
    WEBHOOK,
    docs,
    each_policy,
    policies_with,
    require_known,
    sections_of,
    setting,
    upstream,
    webhook_severity,
)

_GUIDE = docs("deployment-guide-kubernetes")
_PREFIX = "nvidia.com/"
_MULTUS = "secondaryNetwork.multus"
_PROGRAMS = {
    "MacvlanNetwork": "secondaryNetwork.cniPlugins",
    "HostDeviceNetwork": "secondaryNetwork.cniPlugins",
    "IPoIBNetwork": "secondaryNetwork.ipoib",
}
_POOL_LISTS = {"ippool": "ipPools", "cidrpool": "cidrPools"}


def _networks(config: Config) -> Iterator[tuple[Path, str, Tree]]:
    for key, (_, kind) in NETWORK_LISTS.items():
        for index, network in enumerate(setting(config.values, (*ROOT, *key), [])):
            yield (*ROOT, *key, index), kind, network


def _ipam(network: Tree) -> Tree:
    ipam = network.get("ipam")
    return {"type": "nv-ipam", **ipam} if isinstance(ipam, dict) else as_tree(ipam) or {}


def _deployed(config: Config) -> list[str]:
    sections = [section for policy in each_policy(config) for section in sections_of(policy)]
    if not sections and config.origin != "model":
        raise NotKnown("the NicClusterPolicy", "Give its file with this one.")
    return sections


@rule("error", fix="Correct the network.", source=upstream("pkg/state"))
def nic_network_unusable(config: Config) -> Problems:
    """Each secondary network becomes a configuration that its CNI program accepts."""
    for at, kind, network in _networks(config):
        if network.get("ipam") and as_tree(network["ipam"]) is None:
            message = "This is no JSON object, so the network's whole configuration cannot be read."
            yield Problem((*at, "ipam"), message, "Write it as JSON.")
        if kind == "IPoIBNetwork" and not network.get("master"):
            message = "The IPoIB program refuses every pod without the host's interface."
            yield Problem((*at, "master"), message, "Name it, such as ibs1f0.")
        if kind == "HostDeviceNetwork" and not network.get("networkNamespace"):
            message = "Unlike the other networks, this one has no default namespace, and never becomes ready."
            yield Problem((*at, "networkNamespace"), message, "Name the namespace of its pods.")


@rule("error", fix=f"Give the resource the prefix {_PREFIX}, and name it here without that.", source=WEBHOOK)
def nic_network_resource(config: Config) -> Problems:
    """A HostDeviceNetwork names a resource of the SR-IOV device plugin."""
    for at, kind, network in _networks(config):
        if kind != "HostDeviceNetwork":
            continue
        at, name = (*at, "resourceName"), network.get("resourceName", "")
        short = name.removeprefix(_PREFIX)
        if not short or "/" in short:
            yield Problem(at, f"The operator makes this {_PREFIX}{short}, which no node can advertise.")
            continue
        if short != name:
            yield Problem(at, "The webhook, where it is on, refuses a prefix.", severity=webhook_severity(config))
        offered = _sriov_resources(config)
        if offered and _PREFIX + short not in offered:
            message = f"`sriovDevicePlugin` does not advertise {_PREFIX}{short}, only {', '.join(offered)}."
            yield Problem(at, message, severity="warning")


def _sriov_resources(config: Config) -> list[str]:
    names: list[str] = []
    for policy in policies_with(config, "sriovDevicePlugin"):
        require_known(policy.spec, "sriovDevicePlugin.config")
        names += plugin_resources(policy, "sriovDevicePlugin")
    return names


@rule("warning", fix="Add it, or waive this where something else installs it.", source=_GUIDE)
def nic_network_lacks_program(config: Config) -> Problems:
    """Multus, each network's CNI program and its address management are deployed."""
    for at, kind, network in _networks(config):
        addresses = get(_ipam(network), "type")
        if addresses == "whereabouts":
            message = "The Network Operator stopped installing whereabouts in v25.10, so pods may get no address."
            yield Problem((*at, "ipam"), message, "Use `nvIpam`, or waive this where something else installs it.")
        needed = [_PROGRAMS.get(kind), "nvIpam" if addresses == "nv-ipam" else None]
        # OpenShift has Multus and the standard programs.
        brought = [_MULTUS, "secondaryNetwork.cniPlugins"] if config["platform"] == "openshift" else []
        deployed = [*brought, *_deployed(config)]
        if missing := [f"`{each}`" for each in (_MULTUS, *needed) if each and each not in deployed]:
            yield Problem(at, f"No pod can join it without {' and '.join(missing)}, which no policy here has.")


@rule("warning", fix="Add it, or waive this where something else creates it.", source=_GUIDE)
def nic_address_pool_missing(config: Config) -> Problems:
    """The address pools that networks name exist, and `nvIpam` is there to serve them."""
    pools = {kind: setting(config.values, (*ROOT, key), []) for kind, key in _POOL_LISTS.items()}
    for kind, key in _POOL_LISTS.items():
        if pools[kind] and "nvIpam" not in _deployed(config):
            yield Problem((*ROOT, key), "The cluster knows this kind only once a policy has `nvIpam`.")
    if config.origin != "model" and not any(pools.values()):
        # They are in another file.
        return
    for at, _, network in _networks(config):
        ipam = _ipam(network)
        if ipam.get("type") != "nv-ipam":
            continue
        names = [pool["name"] for pool in pools.get(str(ipam.get("poolType", "ippool")).lower(), [])]
        for name in filter(None, str(ipam.get("poolName", "")).split(",")):
            if name not in names:
                message = f"There is no pool `{name}` here, so its pods may get no address."
                yield Problem((*at, "ipam"), message, did_you_mean(name, names))
