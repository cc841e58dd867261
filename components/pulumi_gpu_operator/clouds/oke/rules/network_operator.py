"""The Network Operator's add-on, by Oracle's table of what goes wrong in large clusters."""

from typing import Any

from pulumi_gpu_operator.clouds.oke.addon_facts import NETWORK_OPERATOR, NETWORK_OPERATOR_DEFAULTS
from pulumi_gpu_operator.clouds.oke.resolve import NETWORK, webhooks
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, split_path
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.fleet.shapes import find_shape
from pulumi_gpu_operator.gpu.rules.subjects import is_large

_SOURCE = NETWORK_OPERATOR.source
_REQUIRED = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution"


def network_path(path: str) -> Path:
    return (*NETWORK, *split_path(path))


def setting(config: Config, path: str) -> Any:
    """None without the add-on."""
    return config[network_path(path)]


def has_addon(config: Config) -> bool:
    return config[NETWORK] is not None


def lacks_rdma(pool: ResolvedPool) -> bool:
    shape = find_shape(pool.get("shape", ""))
    return shape is not None and shape.cloud == "oke" and not shape.fabrics


@rule("warning", fix="Select system nodes: set `infrastructure.nodeSelector`.", source=_SOURCE, pack="production")
def network_operator_placement(config: Config) -> Problems:
    """The Network Operator runs on infrastructure nodes, away from GPU workloads."""
    if not has_addon(config):
        return
    selector = setting(config, "nodeSelectors") or {}
    if not selector and not setting(config, "affinity.nodeAffinity"):
        yield Problem(
            network_path("nodeSelectors"), "With no selector or affinity, the operator may share a busy worker node."
        )
    for pool in config["pools"] or []:
        if selector and selector.items() <= labels_of(pool).items():
            yield Problem(network_path("nodeSelectors"), f"This puts the operator on the GPU pool `{pool['name']}`.")


@rule("error", fix="Make the selector, the affinity and `infrastructure` agree.", source=_SOURCE)
def network_operator_schedulable(config: Config) -> Problems:
    """Some node meets the Network Operator's selector and affinity, and its taints are tolerated."""
    selector, terms = setting(config, "nodeSelectors") or {}, setting(config, f"{_REQUIRED}.nodeSelectorTerms")
    if terms is not None and not any(_allows(term, selector) for term in terms):
        yield Problem(
            network_path("affinity"), "No node can meet both this and the operator's selector, so it stays Pending."
        )
    system = config["infrastructure.nodeSelector"] or {}
    on_system_nodes = selector and selector.items() <= system.items()
    if on_system_nodes and (left := untolerated(config["infrastructure.taints"] or [], setting(config, "tolerations"))):
        message = f"The operator selects the infrastructure nodes and does not tolerate {left[0]}, so it stays Pending."
        yield Problem(network_path("tolerations"), message, "Add a toleration for that taint.")


def _allows(term: Tree, labels: Tree) -> bool:
    """Whether a node with at least those labels can match. An empty term matches none."""
    for condition in term.get("matchExpressions", []):
        if (value := labels.get(condition["key"])) is not None:
            listed = value in condition.get("values", [])
            if not {"In": listed, "NotIn": not listed, "DoesNotExist": False}.get(condition["operator"], True):
                return False
    return any(term.values())


@rule("warning", fix="Prefer the nodes instead, or require only one simple label.", source=_SOURCE, pack="production")
def network_operator_affinity(config: Config) -> Problems:
    """The Network Operator's affinity does not tie it to single nodes."""
    terms = setting(config, f"{_REQUIRED}.nodeSelectorTerms") or []
    by_name = [term for term in terms if term.get("matchFields") or "kubernetes.io/hostname" in _keys_in(term)]
    if terms and len(by_name) == len(terms):
        yield Problem(
            network_path("affinity"), "This requires nodes by name, so the operator is Pending once they are replaced."
        )
    if "kubernetes.io/hostname" in (setting(config, "nodeSelectors") or {}):
        yield Problem(
            network_path("nodeSelectors"), "This names one node, so the operator is Pending once that is replaced."
        )


def _keys_in(term: Tree) -> list[str]:
    return [condition["key"] for condition in term.get("matchExpressions", []) if condition["operator"] == "In"]


@rule("error", fix="Add a toleration for that taint to `nicClusterPolicy.tolerations`.", source=_SOURCE)
def network_tolerates_pools(config: Config) -> Problems:
    """The Network Operator's DaemonSets tolerate the taints of the GPU nodes."""
    if not has_addon(config):
        return
    tolerations = [GPU_TOLERATION, *(setting(config, "nicClusterPolicy.tolerations") or [])]
    for _, pool in config.pools_with("taints", "--taint"):
        for taint in untolerated(pool["taints"], tolerations):
            message = f"Multus and the CNI plugins do not tolerate {taint}, so those nodes get no secondary network."
            yield Problem(
                network_path("nicClusterPolicy.tolerations"), message, "", "warning" if lacks_rdma(pool) else None
            )


@rule("warning", fix="Give `operator.tolerations` the same tolerations.", source=_SOURCE, pack="production")
def network_tolerations_consistent(config: Config) -> Problems:
    """The Network Operator's own tolerations match the pools' taints too, as Oracle advises."""
    if has_addon(config):
        taints = (taint for _, pool in config.pools_with("taints", "--taint") for taint in pool["taints"])
        for taint in untolerated(dict.fromkeys(taints), [GPU_TOLERATION, *(setting(config, "tolerations") or [])]):
            yield Problem(
                network_path("tolerations"), f"The operator's own DaemonSets may stay off nodes tainted {taint}."
            )


@rule("warning", fix="Raise its requests and limits, and watch its memory.", source=_SOURCE, pack="production")
def network_operator_sizing(config: Config) -> Problems:
    """The Network Operator has no less than its default resources, and in a large cluster more."""
    if not has_addon(config):
        return
    for name, default in NETWORK_OPERATOR_DEFAULTS["resources"]["limits"].items():
        limit = quantity(setting(config, f"resources.limits.{name}"))
        if limit < quantity(default):
            yield Problem(
                network_path("resources"), f"Its {name} limit is below the default of {default}, so it may fall behind."
            )
        elif name == "memory" and limit == quantity(default) and is_large(config):
            yield Problem(
                network_path("resources"), f"It holds every node in memory, and {default} is meant for small clusters."
            )


@rule("error", fix="Give each its own absolute path.", source=_SOURCE)
def network_cni_directories(config: Config) -> Problems:
    """The folders for CNI programs and CNI configuration are not the same, nor swapped."""
    if has_addon(config):
        programs, settings = (setting(config, key).rstrip("/") for key in ("cniBinDirectory", "cniNetworkDirectory"))
        usual = NETWORK_OPERATOR_DEFAULTS
        if programs in (settings, usual["cniNetworkDirectory"]):
            yield Problem(
                network_path("cniBinDirectory"), "This is where CNI configuration goes, so the runtime finds no plugin."
            )
        if settings == usual["cniBinDirectory"]:
            yield Problem(
                network_path("cniNetworkDirectory"),
                "This is where CNI programs go, so the runtime reads nothing there.",
            )


@rule("warning", fix="Remove it, unless your node image moves that folder.", source=_SOURCE, pack="production")
def network_cni_defaults(config: Config) -> Problems:
    """The CNI folders are those that CRI-O reads on OKE's nodes."""
    if not has_addon(config):
        return
    for key in ("cniBinDirectory", "cniNetworkDirectory"):
        usual = NETWORK_OPERATOR_DEFAULTS[key]
        if setting(config, key).rstrip("/") not in ("", usual):
            message = f"OKE's runtime reads {usual}. Elsewhere, all looks healthy and no network works."
            yield Problem(network_path(key), message)


@rule("warning", fix="Set it to true.", source=_SOURCE, pack="production")
def network_admission_controllers(config: Config) -> Problems:
    """The admission controllers of the Network Operator and of SR-IOV are on."""
    if has_addon(config) and not setting(config, "admissionControllers"):
        message = "Without the admission controller, an invalid NIC or network resource reaches every node."
        yield Problem(network_path("admissionControllers"), message)
    if setting(config, "sriov.enabled") and not setting(config, "sriov.admissionControllers"):
        message = "Without SR-IOV's admission controllers, an invalid policy is applied to all the nodes it selects."
        yield Problem(network_path("sriov.admissionControllers"), message)


@rule("error", fix="Enable the CertManager add-on, or declare `cluster.installed.certManager`.", source=_SOURCE)
def network_needs_cert_manager(config: Config) -> Problems:
    """An admission controller has cert-manager to issue its certificate."""
    for path in webhooks(config[NETWORK] or {}):
        if not config["okeAddons.certManager.enabled"] and not (there := config["cluster.installed.certManager"]):
            message = "The webhook cannot start without cert-manager, and nothing here installs it."
            yield Problem(network_path(path), message, "", "warning" if there is None else None)
