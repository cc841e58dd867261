"""Names and labels as the chart makes them, so that an install by Helm can be taken over."""

from pulumi_gpu_operator.core.tree import Tree

OPERATOR_CHART, SRIOV_CHART = "network-operator", "sriov-network-operator"
_CHARTS = {"operator": OPERATOR_CHART, "sriov": SRIOV_CHART}


def full_name(network: Tree, controller: str = "operator") -> str:
    """The name of the Deployment of `operator` or `sriov`."""
    release, chart = network["releaseName"], _chart_name(network, controller)
    usual = release if chart in release else f"{release}-{chart}"
    return _shortened(network[controller].get("fullnameOverride") or usual)


def selector_labels(network: Tree, controller: str = "operator") -> Tree:
    return {
        "app.kubernetes.io/name": _shortened(_chart_name(network, controller)),
        "app.kubernetes.io/instance": network["releaseName"],
    }


def webhook_pod_label(network: Tree) -> Tree:
    return {"control-plane": f"{network['releaseName']}-controller"}


def _chart_name(network: Tree, controller: str) -> str:
    return str(network[controller].get("nameOverride") or _CHARTS[controller])


def _shortened(name: str) -> str:
    return name[:63].removesuffix("-")
