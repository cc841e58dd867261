"""The Network Operator that a cluster already runs, as settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.existing import OWNER, describe, release_of
from pulumi_gpu_operator.cluster.kinds import NIC_API
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.release import split_image
from pulumi_gpu_operator.core.tree import Tree, get, merge, without_empty
from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE
from pulumi_gpu_operator.network.render.names import full_name
from pulumi_gpu_operator.network.sections import (
    CLUSTER_POLICY_NAME,
    DEFAULT_NAMESPACE,
    DEFAULT_RELEASE_NAME,
    OBJECT_LISTS,
    ROOT,
)
from pulumi_gpu_operator.stack.model.network import as_whole
from pulumi_gpu_operator.stack.resolve import resolve

# The operator's pod has this label whether Helm or OLM installed it, under any name.
_OPERATOR_POD = ("spec", "template", "metadata", "labels", "nvidia.com/ofed-driver-upgrade-drain.skip")
_SRIOV_API = "sriovnetwork.openshift.io/v1"
_SRIOV_LISTS = (("sriov", "nodePolicies"), ("sriov", "poolConfigs"))


@dataclass(frozen=True)
class Installed:
    operator: Tree | None
    """Its Deployment."""
    policies: list[Tree]
    """The NicClusterPolicy and the NicNodePolicies."""
    sriov: Tree
    """The SR-IOV operator's settings, as `networkOperator.sriov` has them. Empty where there is none."""

    @property
    def exists(self) -> bool:
        return bool(self.operator or self.policies)

    def settings(self, wanted: Tree) -> Tree:
        """As resolved settings under `networkOperator`. `wanted` stands in for what the cluster does not tell."""
        specs = {item["kind"]: item.get("spec", {}) for item in self.policies}
        own = [item for item in self.policies if item["kind"] == "NicNodePolicy"]
        return {
            **specs.get("NicClusterPolicy", {}),
            "nicNodePolicies": [{**item.get("spec", {}), "name": item["metadata"]["name"]} for item in own],
            "version": release_of(self.operator) or wanted.get("version", DEFAULT_NETWORK_RELEASE),
            "namespace": get(self.operator, "metadata.namespace", wanted.get("namespace", DEFAULT_NAMESPACE)),
            "releaseName": _release_name(self.operator) or DEFAULT_RELEASE_NAME,
            "operator": self._controller() if get(wanted, "operator.enabled", True) else wanted["operator"],
            **without_empty({"sriov": self.sriov}),
        }

    def _controller(self) -> Tree:
        if self.operator is None:
            return {"enabled": False}
        variables = {each["name"]: each.get("value") for each in _container(self.operator).get("env", [])}
        image = variables.get("OFED_INIT_CONTAINER_IMAGE")
        return {
            "enabled": True,
            "fullnameOverride": self.operator["metadata"]["name"],
            "cniBinDirectory": variables.get("CNI_BIN_DIR"),
            "cniNetworkDirectory": variables.get("CNI_NETWORK_DIR"),
            "ofedDriver": {"initContainer": {"enable": bool(image), **split_image(image or "")}},
        }


def find_network_operator(connection: Connection, namespace: str | None = None) -> Installed:
    """Without `namespace`, the operator is looked for in all of them."""
    operator = next(filter(_is_operator, connection.list("apps/v1", "Deployment", namespace)), None)
    cluster_policy = connection.get(NIC_API, "NicClusterPolicy", CLUSTER_POLICY_NAME)
    policies = [*([cluster_policy] if cluster_policy else []), *connection.list(NIC_API, "NicNodePolicy")]
    home = get(operator, "metadata.namespace", namespace)
    return Installed(operator, policies, _sriov_settings(connection, home) if home else {})


def with_installed(config: Config | None, installed: Installed, wanted: Tree) -> Config:
    """The configuration, or one without the GPU Operator, with the Network Operator that runs in place of its own."""
    base = config or resolve(as_whole({"operator": {"enabled": False}}), derive=False)
    return replace(base, values={**base.values, "networkOperator": merge(installed.settings(wanted))})


def network_obstacles(installed: Installed, config: Config, owner: str) -> Iterator[Finding]:
    """Why the configuration's Network Operator cannot be installed, or cannot take over. `owner` is our URN."""
    network, operator = config["networkOperator"], installed.operator
    if not network["operator"]["enabled"]:
        operator = None
    if not config["takeOver"]:
        found = [item for item in (operator, *installed.policies) if item]
        if others := [item for item in found if get(item, ("metadata", "annotations", OWNER)) != owner]:
            message = f"The cluster already has a Network Operator install: {describe(others[0])}."
            fix = "Set `takeOver` true to adopt it, or `networkOperator.enabled` false to leave the fabric to it."
            yield Finding("existing-install", "error", ROOT, message, fix)
    elif operator and "olm.owner" in get(operator, "metadata.labels", {}):
        at = (*ROOT, "operator", "enabled")
        yield Finding("takeover-mismatch", "error", at, "OLM manages the operator.", "Set it to `false`.")
    elif operator:
        compared = (
            (("namespace",), network["namespace"], operator["metadata"]["namespace"]),
            (("releaseName",), network["releaseName"], _release_name(operator)),
            (("version",), network["version"], release_of(operator)),
            (("operator", "fullnameOverride"), full_name(network), operator["metadata"]["name"]),
        )
        for at, ours, live in compared:
            if live is not None and ours != live:
                message, fix = f"The live install's is `{live}`.", f"Set it to `{live}` for the takeover."
                yield Finding("takeover-mismatch", "error", (*ROOT, *at), message, fix)


def _is_operator(deployment: Tree) -> bool:
    names = [variable["name"] for variable in _container(deployment).get("env", [])]
    return get(deployment, _OPERATOR_POD) == "true" and "STATE_MANIFEST_BASE_DIR" in names


def _container(deployment: Tree) -> Tree:
    containers = get(deployment, "spec.template.spec.containers", [{}])
    return dict(next((each for each in containers if each.get("command") == ["/manager"]), containers[0]))


def _release_name(operator: Tree | None) -> str | None:
    name: str | None = get(operator, ("metadata", "labels", "app.kubernetes.io/instance"))
    return name


def _sriov_settings(connection: Connection, namespace: str) -> Tree:
    own = connection.get(_SRIOV_API, "SriovOperatorConfig", "default", namespace)
    if own is None:
        return {}
    settings = dict(own.get("spec", {}))
    settings["configDaemonNodeSelectors"] = settings.pop("configDaemonNodeSelector", None)
    for key in _SRIOV_LISTS:
        items = connection.list(*OBJECT_LISTS[key], namespace)
        # The operator makes a node policy named default for itself.
        named = [{**item.get("spec", {}), "name": item["metadata"]["name"]} for item in items]
        settings[key[-1]] = [item for item in named if item["name"] != "default"]
    return settings
