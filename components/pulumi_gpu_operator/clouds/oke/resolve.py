"""Add-on delivery: Oracle's defaults under the user's settings, and what the add-ons take from the pools."""

from pulumi_gpu_operator.core.catalog import is_version
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, copied, get, merge, put, remove
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.releases import RELEASES

from . import addon_facts as addons
from .addon_facts import AddonFacts

NETWORK = addons.NETWORK_OPERATOR.own
SRIOV_LABEL = {"gpuop/sriov": "true"}
_PLACED_BY_ORACLE = (
    *("operator.nodeSelector", "operator.tolerations"),
    *("nfd.master.nodeSelector", "nfd.gc.nodeSelector", "nfd.gc.tolerations"),
)


def addon_release(given: Tree) -> Release | None:
    """Under add-on delivery, the release of the add-on's version. OKE installs it, so a stand-in will do."""
    if "okeAddons" not in given:
        return None
    version = addon_version(given) or ""
    return RELEASES.release_or_stand_in(version if is_version(version) else addons.GPU_OPERATOR.versions[-1])


def addon_version(given: Tree) -> str | None:
    """The version of the GPU Operator's add-on as it is written, which may be `auto`."""
    version = get(given, "okeAddons.gpuOperator.version") or given.get("version")
    return str(version) if version else None


def installed(config: Config) -> list[AddonFacts]:
    """The add-ons that the configuration asks for, in the order of installation."""
    if (own := config["okeAddons"]) is None:
        return []
    wanted = {
        addons.CERT_MANAGER.name: get(own, "certManager.enabled"),
        addons.NFD.name: config["nfd.enabled"],
        addons.GPU_PLUGIN.name: "gpuPlugin" in own,
        addons.GPU_OPERATOR.name: get(own, "gpuOperator.enabled"),
        addons.NETWORK_OPERATOR.name: "networkOperator" in own,
    }
    return [addon for name, addon in addons.ADDONS.items() if wanted[name]]


def webhooks(network: Tree) -> list[str]:
    """The paths of the Network Operator's admission controllers that are on."""
    paths = ["admissionControllers", *(["sriov.admissionControllers"] if get(network, "sriov.enabled") else [])]
    return [path for path in paths if get(network, path)]


def sriov_pools(values: Tree) -> list[ResolvedPool]:
    """The pools that SR-IOV is meant for: those named, or else those in a compute cluster."""
    pools, names = values.get("pools", []), get(values, (*NETWORK, "sriov", "pools"))
    if names is None:
        return [pool for pool in pools if get(pool, "cloud.oke.computeClusterId") is not None]
    return [pool for pool in pools if pool["name"] in names]


def apply_addon_defaults(config: Config) -> None:
    if (given := config.given.get("okeAddons")) is None:
        return
    own: Tree = {"gpuOperator": {"enabled": True, "version": _gpu_operator_version(config.given)}}
    if "networkOperator" in given:
        own["networkOperator"] = {**addons.NETWORK_OPERATOR_DEFAULTS, "version": addons.NETWORK_OPERATOR.versions[-1]}
    # The namespace is shared with the add-on, and never ours to delete.
    ours = {"okeAddons": own, "manage": {"namespace": "adopt"}}
    absent = (
        {"policyKind": "none", "operator": {"enabled": False}} if get(given, "gpuOperator.enabled") is False else {}
    )
    config.values.update(merge(config.values, addons.GPU_OPERATOR_DEFAULTS, ours, absent))


def apply_addons(config: Config) -> None:
    if "okeAddons" not in config.values:
        return
    values, own = config.values, config.values["okeAddons"]
    _keep_built_in_worker_tolerations(config)
    if "certManager" in own:
        own["certManager"].setdefault("enabled", True)
    if config.derived:
        _place_infrastructure(config)
        own["gpuOperator"].setdefault("disableNvidiaGpuPlugin", config.deploys("devicePlugin"))
        if "gpuPlugin" in own:
            _tolerate(own["gpuPlugin"], "tolerations", _pool_taints(values), GPU_TOLERATION)
        if "networkOperator" in own:
            _derive_network(config, own["networkOperator"])


def _gpu_operator_version(given: Tree) -> str:
    return addon_version(given) or addons.GPU_OPERATOR.versions[-1]


def _keep_built_in_worker_tolerations(config: Config) -> None:
    worker = config.values["nfd"].setdefault("worker", {})
    if config.gave("nfd.worker.tolerations"):
        worker["tolerations"] = [*get(config.release.defaults, "nfd.worker.tolerations", []), *worker["tolerations"]]


def _place_infrastructure(config: Config) -> None:
    """Takes back the placement that no argument carries. NFD's master has an affinity in place of a selector."""
    for path in _PLACED_BY_ORACLE:
        remove(config.values, path)
        if (value := get(config.given, path, get(config.release.defaults, path))) is not None:
            put(config.values, path, copied(value))
    if selector := config["infrastructure.nodeSelector"]:
        terms = [{"matchExpressions": [{"key": k, "operator": "In", "values": [v]} for k, v in selector.items()]}]
        required = "nfd.master.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"
        config.derive(required, {"nodeSelectorTerms": terms})


def _derive_network(config: Config, network: Tree) -> None:
    values = config.values
    policy, system_taints = network.setdefault("nicClusterPolicy", {}), config["infrastructure.taints"] or []
    _tolerate(policy, "tolerations", _pool_taints(values), GPU_TOLERATION)
    _tolerate(policy, "deploymentTolerations", system_taints)
    # Oracle says that these reach some of the operator's DaemonSets too.
    _tolerate(network, "tolerations", [*system_taints, *_pool_taints(values)])
    if selector := config["infrastructure.nodeSelector"]:
        network.setdefault("nodeSelectors", dict(selector))
    sriov = network["sriov"]
    if sriov["enabled"] and "configDaemonNodeSelectors" not in sriov and (pools := sriov_pools(values)):
        sriov["configDaemonNodeSelectors"] = addons.SRIOV_SELECTOR | _label_for_sriov(pools)
    if "vfShapeConfig" in network:
        config.derive("okeAddons.networkOperator.customizeVfCreationConfigMap", True)
    if webhooks(network) and not get(values, "cluster.installed.certManager"):
        config.derive("okeAddons.certManager.enabled", True)


def _label_for_sriov(pools: list[ResolvedPool]) -> Tree:
    if len(pools) == 1 and pools[0].get("nodeSelector"):
        return dict(pools[0]["nodeSelector"])
    # Even for one pool: OKE does not relabel nodes, so a second pool must not change what the first one needs.
    for pool in pools:
        pool["labels"] |= SRIOV_LABEL
    return SRIOV_LABEL


def _pool_taints(values: Tree) -> list[str]:
    return [taint for pool in values.get("pools", []) for taint in pool["taints"]]


def _tolerate(section: Tree, key: str, taints: list[str], *built_in: Tree) -> None:
    """Adds what the taints need. A list may replace the add-on's own, so it starts with those."""
    before = section.get(key) or list(built_in)
    after = tolerating(before, taints)
    if len(after) > len(before):
        section[key] = after
