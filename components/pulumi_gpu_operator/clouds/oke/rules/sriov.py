"""SR-IOV and the creation of virtual functions, under the Network Operator's add-on."""

from pulumi_gpu_operator.clouds.oke.addon_facts import (
    MOFED_READY,
    NETWORK_OPERATOR,
    NETWORK_OPERATOR_DEFAULTS,
    SRIOV_SELECTOR,
)
from pulumi_gpu_operator.clouds.oke.resolve import sriov_pools
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.pools import is_labelled_for_user, labels_of

from .network_operator import has_addon, lacks_rdma, network_path, setting

_SOURCE = NETWORK_OPERATOR.source
_SELECTORS = "sriov.configDaemonNodeSelectors"


def _contradicts(selector: Tree, labels: Tree) -> bool:
    return any(labels.get(key, value) != value for key, value in selector.items())


@rule("warning", fix="Set `sriovNetworkOperator.enabled` (`sriov.enabled`), or remove this.", source=_SOURCE)
def sriov_settings_unused(config: Config) -> Problems:
    """Settings for SR-IOV come with the SR-IOV operator."""
    if not has_addon(config) or setting(config, "sriov.enabled"):
        return
    if setting(config, "vfCreationMode") == "sriovNetworkOperator":
        message = "The SR-IOV operator is to create the virtual functions, and is not deployed, so there are none."
        yield Problem(network_path("vfCreationMode"), message, "", "error")
    defaults = {**NETWORK_OPERATOR_DEFAULTS["sriov"], "configDaemonNodeSelectors": SRIOV_SELECTOR}
    for key, value in setting(config, "sriov").items():
        if value != defaults.get(key):
            yield Problem(network_path(f"sriov.{key}"), "This has no effect while the SR-IOV operator is off.")


@rule("error", fix="Name pools that have RDMA shapes.", source=_SOURCE)
def sriov_pools_exist(config: Config) -> Problems:
    """The pools named for SR-IOV exist, and their shapes have the NICs for it."""
    pools = {pool["name"]: pool for pool in config["pools"] or []} if has_addon(config) else {}
    for index, name in enumerate(setting(config, "sriov.pools") or []):
        at = (*network_path("sriov.pools"), index)
        if name not in pools:
            yield Problem(at, "There is no such pool.", did_you_mean(name, pools))
        elif lacks_rdma(pools[name]):
            yield Problem(at, f"{pools[name]['shape']} has no RDMA network.")


@rule("warning", fix="Enable SR-IOV exactly when a pool has an RDMA shape.", source=_SOURCE, pack="production")
def sriov_where_needed(config: Config) -> Problems:
    """The SR-IOV operator is on where nodes are on an RDMA network, and off where none can be."""
    if not has_addon(config):
        return
    if not setting(config, "sriov.enabled"):
        for pool in sriov_pools(config.values):
            message = f"The pool `{pool['name']}` is on an RDMA network, and its pods get no virtual function."
            yield Problem(network_path("sriov.enabled"), message)
    elif not any("shape" in pool for pool in config["pools"] or []):
        raise NotKnown("`pools[].shape`", "Declare `shape` in `pools`.")
    elif all(map(lacks_rdma, config["pools"])):
        yield Problem(
            network_path("sriov.enabled"), "No pool has an RDMA shape, yet SR-IOV's daemon may drain and reboot nodes."
        )


@rule("warning", fix="Remove it, or change every workload with it.", source=_SOURCE, pack="production")
def sriov_resource_prefix(config: Config) -> Problems:
    """SR-IOV resources keep the prefix nvidia.com."""
    if has_addon(config) and setting(config, "sriov.resourcePrefix") != "nvidia.com":
        yield Problem(network_path("sriov.resourcePrefix"), "Pods that ask for a NIC under nvidia.com/ stay Pending.")


@rule("warning", fix="Name the pools in `sriov.pools`, or select their labels.", source=_SOURCE, pack="production")
def sriov_selector_scope(config: Config) -> Problems:
    """SR-IOV's configuration daemon selects the RDMA nodes only, and waits for their NIC driver."""
    if not setting(config, "sriov.enabled"):
        return
    selector = setting(config, _SELECTORS) or SRIOV_SELECTOR
    if selector.keys() <= {*SRIOV_SELECTOR, "kubernetes.io/os"}:
        yield Problem(
            network_path(_SELECTORS), "This selects every node with an NVIDIA NIC, and the daemon may reboot them all."
        )
    elif not MOFED_READY.items() <= selector.items():
        message = "This replaces the default selector, so the daemon no longer waits for the NIC's driver."
        yield Problem(network_path(_SELECTORS), message, f"Add {next(iter(MOFED_READY))}=false.")


@rule("error", fix="Select a label that those nodes have.", source=_SOURCE)
def sriov_selects_pools(config: Config) -> Problems:
    """SR-IOV's selector does not leave out a pool that it is meant for."""
    if setting(config, "sriov.enabled"):
        selector = setting(config, _SELECTORS) or SRIOV_SELECTOR
        for pool in sriov_pools(config.values):
            labels = labels_of(pool)
            # Labels in these domains may come from the kubelet, OKE or NFD.
            own = (
                key for key in selector if not key.partition("/")[0].endswith((".io", "nvidia.com", "oraclecloud.com"))
            )
            if _contradicts(selector, labels) or (is_labelled_for_user(pool) and any(key not in labels for key in own)):
                yield Problem(
                    network_path(_SELECTORS), f"This leaves out the pool `{pool['name']}`, which gets no SR-IOV."
                )


@rule("warning", fix="Set `vfCreationMode` to sriovNetworkOperator.", source=_SOURCE, pack="production")
def vf_creation_mode(config: Config) -> Problems:
    """The SR-IOV operator creates the virtual functions, unless you bring logic of your own."""
    is_custom = setting(config, "sriov.enabled") and setting(config, "vfCreationMode") == "custom"
    if is_custom and not setting(config, "customizeVfCreationConfigMap"):
        yield Problem(
            network_path("vfCreationMode"), "Custom logic creates the virtual functions, so nodes may drift apart."
        )


@rule("error", fix="Give `vfShapeConfig` and leave `customizeVfCreationConfigMap` unset.", source=_SOURCE)
def vf_shape_config(config: Config) -> Problems:
    """The ConfigMap vf-shape-config has exactly one author, and is written only when custom logic reads it."""
    if not has_addon(config):
        return
    at = network_path("customizeVfCreationConfigMap")
    ours = get(config.values, network_path("vfShapeConfig")) is not None
    skipped, is_custom = config[at], setting(config, "vfCreationMode") == "custom"
    if ours and not skipped:
        yield Problem(at, "The add-on writes vf-shape-config too, over yours.")
    elif skipped and not is_custom:
        message = "This mixes two ways to create virtual functions: only the mode `custom` reads vf-shape-config."
        yield Problem(at, message, "Choose one.", "warning")
    elif skipped and not ours:
        yield Problem(at, "The add-on does not create vf-shape-config, and nothing here does.", "", "warning")
