"""The NIC policies as wholes: their names, their nodes, and what their smaller sections need."""

import re
from collections.abc import Iterator
from itertools import combinations

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, labels_of, largest_size
from pulumi_gpu_operator.network.predict.nodes import is_placed_on
from pulumi_gpu_operator.network.predict.workloads import DRIVER_CONTAINER, OPERANDS
from pulumi_gpu_operator.network.sections import CLUSTER_POLICY_NAME, Policy

from .subjects import (
    WEBHOOK,
    docs,
    each_policy,
    has,
    nic_pools,
    place,
    policies_with,
    pools_of,
    require_known,
    sections_of,
    setting,
    upstream,
)

_CONTROLLERS = upstream("controllers/nicclusterpolicy_controller.go")
_LONGEST_NAME = 30
_DRIVER_CONTAINERS = [DRIVER_CONTAINER, "openshift-driver-toolkit-ctr"]
_GUID = re.compile(r"([0-9a-f]{2}:){7}[0-9a-f]{2}")
_CONFIG_MAPS = ("ofedDriver.certConfig.name", "ofedDriver.repoConfig.name", "docaTelemetryService.config.fromConfigMap")
_NEED_A_NIC = ("ofedDriver", "rdmaSharedDevicePlugin", "sriovDevicePlugin")


@rule("error", fix=f"Name it {CLUSTER_POLICY_NAME}.", source=_CONTROLLERS)
def nic_policy_name(config: Config) -> Problems:
    """The NicClusterPolicy has the one name that the operator serves, and a NicNodePolicy has a short one."""
    for policy in each_policy(config):
        if policy.name and len(policy.name) > _LONGEST_NAME:
            message = "The webhook refuses so long a name, which can take a label of the driver past 63 characters."
            yield Problem(place(policy, "name"), message, f"Use at most {_LONGEST_NAME} characters.")
    for index, item in enumerate(config["extraObjects"] or []):
        if setting(item, "kind") == "NicClusterPolicy" and setting(item, "metadata.name") != CLUSTER_POLICY_NAME:
            message = "The operator ignores a NicClusterPolicy of this name, and deploys nothing for it."
            yield Problem(("extraObjects", index, "metadata", "name"), message)


@rule("error", fix="Keep each section, and each node, to one policy.", source=WEBHOOK)
def nic_policies_overlap(config: Config) -> Problems:
    """No section is in both kinds of NIC policy, and no node is in two NicNodePolicies."""
    policies = list(each_policy(config))
    cluster_wide = [section for policy in policies if not policy.name for section in sections_of(policy)]
    node_policies = [policy for policy in policies if policy.name]
    for policy in node_policies:
        for section in sections_of(policy):
            if section in cluster_wide:
                yield Problem(place(policy, section), "The NicClusterPolicy has this too, so both run on these nodes.")
    pools = [labels_of(pool) for pool in nic_pools(config)] if len(node_policies) > 1 else []
    for first, second in combinations(node_policies, 2):
        one, other = (setting(policy.spec, "nodeSelector", {}) for policy in (first, second))
        if any(one[key] != other[key] for key in one.keys() & other.keys()):
            continue
        at, both = place(second, "nodeSelector"), (one | other).items()
        if any(both <= labels.items() for labels in (one, other, *pools)):
            yield Problem(at, f"It shares nodes with `{first.name}`, so the operator refuses one or both.")
        else:
            message = f"If a node also has the labels of `{first.name}`, the operator refuses one or both."
            yield Problem(at, message, "Select by one key, with different values.", "warning")


@rule("warning", fix="Use one policy for all the nodes that need the driver.", source=_CONTROLLERS)
def nic_drivers_in_two_policies(config: Config) -> Problems:
    """At most one NicNodePolicy has a driver."""
    for policy in [policy for policy in policies_with(config, "ofedDriver") if policy.name][1:]:
        message = "Two NicNodePolicies with drivers take one ServiceAccount from each other without end."
        yield Problem(place(policy, "ofedDriver"), message)


def _policies_for_nics(config: Config) -> Iterator[Policy]:
    return (policy for policy in each_policy(config) if any(has(policy.spec, key) for key in _NEED_A_NIC))


@rule("error", fix="Add a toleration. With automatic upgrades, that drains every node.", source=_CONTROLLERS)
def nic_taint_not_tolerated(config: Config) -> Problems:
    """The NIC driver and device plugins tolerate the taints of the pools that they are for."""
    for policy in _policies_for_nics(config):
        tolerations = [GPU_TOLERATION, *setting(policy.spec, "tolerations", [])]
        for pool in pools_of(config, policy):
            for taint in untolerated(pool.get("taints", []), tolerations):
                message = f"The taint {taint} keeps its pods off the pool `{pool['name']}`, while it says ready."
                # The pool may lack a label that the policy selects by, and so be left out on purpose.
                severity: Severity | None = None if is_placed_on(policy, labels_of(pool)) else "warning"
                yield Problem(place(policy, "tolerations"), message, severity=severity)


@rule("warning", fix="Correct the selector, or add the policy once there are nodes.", source=_CONTROLLERS)
def nic_policy_without_nodes(config: Config) -> Problems:
    """A policy with a NIC driver or device plugin selects a pool that can have nodes."""
    for policy in _policies_for_nics(config):
        if not config["pools"]:
            return
        require_known(config.values, "pools")
        if all(largest_size(pool) == 0 for pool in pools_of(config, policy)):
            at = place(policy, "nodeSelector") if policy.name else ("pools",)
            yield Problem(at, f"No declared node is one for the {policy.owner}, which stays notReady until there is.")


@rule("error", fix="Use one of those names.", source=WEBHOOK)
def nic_container_unknown(config: Config) -> Problems:
    """`containerResources` names only containers that the section has."""
    for policy in each_policy(config):
        for section in sections_of(policy):
            names = [each.container for each in OPERANDS if each.section == section]
            if section == "ofedDriver":
                names = _DRIVER_CONTAINERS
            for index, entry in enumerate(setting(policy.spec, f"{section}.containerResources", [])):
                if names and entry["name"] not in names:
                    message = f"These resources reach no container. The section has {' and '.join(names)}."
                    yield Problem((*place(policy, section), "containerResources", index, "name"), message)


@rule("error", fix="Write two GUIDs such as 02:00:00:00:00:00:00:00, the lower first.", source=WEBHOOK)
def nic_guid_range(config: Config) -> Problems:
    """`ibKubernetes` has a range of GUIDs to give out."""
    for policy in policies_with(config, "ibKubernetes"):
        start, end = (setting(policy.spec, f"ibKubernetes.pKeyGUIDPoolRange{key}", "") for key in ("Start", "End"))
        if not (_GUID.fullmatch(start.lower()) and _GUID.fullmatch(end.lower()) and start.lower() < end.lower()):
            yield Problem(place(policy, "ibKubernetes.pKeyGUIDPoolRangeEnd"), "This range holds no GUID.")


@rule("warning", fix="Create it in the Network Operator's namespace.", source=upstream("pkg/state"))
def nic_config_map_missing(config: Config) -> Problems:
    """Each ConfigMap that a NIC policy names is in the stack, or is given with the settings."""
    for policy in each_policy(config):
        for path in _CONFIG_MAPS:
            name = setting(policy.spec, path)
            if not name or has(policy.spec, f"{path.rpartition('.')[0]}.data"):
                continue
            objects = [*(config["extraObjects"] or []), *(config.neighbours or ())]
            if not any(_is_config_map(config, item, name) for item in objects):
                message = f"The ConfigMap `{name}` is not here. Unless it is made elsewhere, the section does not run."
                # Only a policy pack sees the whole stack.
                yield Problem(place(policy, path), message, severity="info" if config.neighbours is None else None)


def _is_config_map(config: Config, item: Tree, name: str) -> bool:
    if setting(item, "kind") != "ConfigMap" or setting(item, "metadata.name") != name:
        return False
    is_anywhere = config.origin == "manifest" and not config.gave("networkOperator.namespace")
    return is_anywhere or setting(item, "metadata.namespace") in (None, config["networkOperator.namespace"])


@rule("error", fix="Install cert-manager first, or switch the webhook off.", source=docs("customizations/helm"))
def nic_webhook_needs_cert_manager(config: Config) -> Problems:
    """cert-manager runs where a webhook of the Network Operator takes its certificate from it."""
    own = "networkOperator.operator.admissionController"
    wanted: list[str | Path] = [
        place(policy, "nvIpam.enableWebhook")
        for policy in policies_with(config, "nvIpam")
        if setting(policy.spec, "nvIpam.enableWebhook")
    ]
    if config["networkOperator.sriov.admissionControllers"]:
        wanted.append("networkOperator.sriov.admissionControllers")
    if config[f"{own}.enabled"] and config[f"{own}.useCertManager"]:
        wanted.append(f"{own}.enabled")
    for at in wanted:
        if not config.fact("cluster.installed.certManager"):
            yield Problem(at, "Without cert-manager its Certificate cannot be created, so it is never deployed.")


@rule(
    "warning",
    fix="Install NVIDIA's Maintenance Operator, and declare `cluster.installed.maintenanceOperator`.",
    source=docs("nic-conf-operator/nic-fw-configuration"),
)
def nic_maintenance_operator_missing(config: Config) -> Problems:
    """The Maintenance Operator runs where something asks it for nodes."""
    requests = "networkOperator.operator.maintenanceOperator"
    wanted: list[str | Path] = [
        place(each, "nicConfigurationOperator") for each in policies_with(config, "nicConfigurationOperator")
    ]
    switches = [f"{requests}.useRequestor", f"{requests}.useDrainControllerRequestor"]
    wanted += [switch for switch in switches if config[switch]]
    for at in wanted:
        if not config["cluster.installed.maintenanceOperator"]:
            yield Problem(at, "This asks the Maintenance Operator for each node, and nothing here installs that.")
