"""Why the fabric is not ready, from workloads and advertised resources.

A policy's `state` ignores Deployments, and stays `ready` after an update and while the operator is down.
"""

from collections.abc import Iterator

from pulumi_gpu_operator.cluster.causes.pods import pod_causes
from pulumi_gpu_operator.cluster.live_objects import LiveWorkload
from pulumi_gpu_operator.cluster.report import FIVE_MINUTES, ONE_MINUTE, Cause, OperandStatus
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT, nvidia_fabric_pools
from pulumi_gpu_operator.fleet.node_groups import KERNEL, NFD, OS_ID, OS_VERSION, Nodes
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, covers_cluster, selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.network.predict.changes import workload_changes
from pulumi_gpu_operator.network.predict.nodes import ARCH, is_placed_on
from pulumi_gpu_operator.network.predict.policies import policies_in_effect
from pulumi_gpu_operator.network.predict.workloads import INIT_CONTAINER, WAIT_LABEL, Workload, workloads
from pulumi_gpu_operator.network.render.names import full_name
from pulumi_gpu_operator.network.resources_offered import policy_resources, virtual_function_resources
from pulumi_gpu_operator.network.sections import NETWORK_LISTS, ROOT, Policy

from .installed import with_installed
from .snapshot import NetworkSnapshot, NicNode

_UPGRADE_STATE = "nvidia.com/ofed-driver-upgrade-state"
_DRIVER_FACTS = (OS_ID, OS_VERSION, KERNEL, ARCH)


def check_network(config: Config, snapshot: NetworkSnapshot) -> Iterator[Cause | OperandStatus]:
    """The workloads are judged by the live policies, which a transform may have changed."""
    running = with_installed(config, snapshot.installed, config["networkOperator"])
    running.values.update(overrides={}, extraObjects=[])
    yield from _controller_causes(config, snapshot)
    yield from _policy_causes(config, running, snapshot)
    for workload in workloads(running, _driver_groups(running, snapshot.nodes)):
        yield from _check_workload(workload, snapshot)
    yield from _upgrade_causes(running, snapshot.nodes)
    for pool in nvidia_fabric_pools(config.values):
        yield from _pool_causes(running, pool, _nodes_in(config, pool, snapshot.nodes))
    yield from _resource_causes(config, running, snapshot.nodes)
    yield from _network_causes(config, snapshot)


def _controller_causes(config: Config, snapshot: NetworkSnapshot) -> Iterator[Cause]:
    network = config["networkOperator"]
    operator = get(snapshot.installed.operator, "metadata.name")
    names = [operator] if operator else []
    if network["operator"]["enabled"]:
        names = names or [full_name(network)]
        if "images" in network.get("sriov", {}):
            names.append(full_name(network, "sriov"))
    for name in names:
        live = snapshot.workloads.get(name)
        if live is None or not live.spec["replicas"]:
            message = f"The Deployment {name} is missing or scaled to zero, so no change takes effect."
            yield Cause("operator-down", message, give_up_after=ONE_MINUTE, explains_others=True)
        elif not live.is_rolled_out:
            yield from pod_causes(live, live.pods or [])
            yield Cause("operator-down", f"The Deployment {name} is not ready.", explains_others=True)


def _policy_causes(config: Config, running: Config, snapshot: NetworkSnapshot) -> Iterator[Cause]:
    live = {f"{item['kind']}/{item['metadata']['name']}": item for item in snapshot.installed.policies}
    for policy in policies_in_effect(config):
        if any(policy.components()) and policy.owner not in live:
            yield Cause("resource-missing", f"{policy.owner} is not in the cluster.", give_up_after=ONE_MINUTE)
    for owner, item in live.items():
        for state in get(item, "status.appliedStates", []):
            if state.get("message") and state["state"] in ("notReady", "error"):
                message = f"The operator cannot apply {state['name']} of {owner}."
                yield Cause("reconcile-failed", message, detail=state["message"][:400], explains_others=True)
        if get(item, "status.state") == "error":
            yield Cause("reconcile-failed", f"{owner} has an error.", detail=get(item, "status.reason", "")[:400])
    if differing := sorted({change.name for change in workload_changes(running, config) if change.owner in live}):
        message = f"The live settings of {', '.join(differing)} differ from the configuration."
        yield Cause("policy-drift", message, "`pulumi up --refresh` restores them.", at=ROOT, blocks=False)


def _tolerates(policy: Policy, node: NicNode) -> bool:
    return not untolerated(node.taints, [GPU_TOLERATION, *policy.spec.get("tolerations", [])])


def _reaches(policy: Policy, node: NicNode) -> bool:
    return is_placed_on(policy, node.labels) and _tolerates(policy, node)


def _driver_groups(running: Config, nodes: list[NicNode]) -> list[Nodes]:
    """The nodes that get a NIC driver, one for each set of labels that picks a DaemonSet."""
    having = [policy for policy in policies_in_effect(running) if "ofedDriver" in policy.spec]
    keys = [*_DRIVER_FACTS, *(key for policy in having for key in policy.spec.get("nodeSelector", {}))]
    groups = {}
    for node in nodes:
        has_facts = all(key in node.labels for key in _DRIVER_FACTS)
        if has_facts and node.labels.get(NIC_PRESENT) == "true" and any(_reaches(each, node) for each in having):
            groups[tuple(map(node.labels.get, keys))] = Nodes.from_labels(node.labels)
    return list(groups.values())


def _check_workload(workload: Workload, snapshot: NetworkSnapshot) -> Iterator[Cause | OperandStatus]:
    live = snapshot.workloads.get(workload.name)
    if live is None:
        yield Cause("operand-missing", f"The operator has not created {workload.name}.")
        return
    if not _is_up_to_date(workload, live):
        yield Cause("wrong-image", f"The operator has not yet brought {workload.name} in line with its policy.")
        return
    if live.kind == "Deployment":
        wanted, ready = live.spec["replicas"], live.count("availableReplicas")
    else:
        # A plugin is wanted on a node that still waits for its driver, too.
        selector = {key: value for key, value in workload.node_selector.items() if key != WAIT_LABEL}
        if WAIT_LABEL in workload.node_selector:
            selector[NIC_PRESENT] = "true"
        nodes = [node for node in snapshot.nodes if selector.items() <= node.labels.items()]
        names = {node.name for node in nodes if _reaches(workload.policy, node)}
        wanted, ready = len(names), _ready_count(workload, live, names)
    yield OperandStatus(workload.name, workload.policy.owner, [workload.image.reference], min(ready, wanted), wanted)

    yield from pod_causes(live, live.pods or [])
    if ready < wanted or not live.status_is_current or (live.kind == "Deployment" and not live.is_rolled_out):
        yield Cause("rollout-incomplete", f"Not every pod of {workload.name} is current and ready.")
    if old := [pod.node for pod in live.pods or [] if _keeps_old_pods(workload) and not live.is_current(pod)]:
        message = f"Old pods of {workload.name} stay, since `autoUpgrade` is off."
        yield Cause("pods-outdated", message, "Drain each node, then delete its driver pod.", old, blocks=False)


def _keeps_old_pods(workload: Workload) -> bool:
    return workload.is_driver and not get(workload.policy.spec, "ofedDriver.upgradePolicy.autoUpgrade")


def _ready_count(workload: Workload, live: LiveWorkload, nodes: set[str]) -> int:
    if live.pods is None:
        return live.count("numberAvailable")
    current = (pod for pod in live.pods if _keeps_old_pods(workload) or live.is_current(pod))
    return len({pod.node for pod in current if pod.ready} & nodes)


def _is_up_to_date(workload: Workload, live: LiveWorkload) -> bool:
    """Whether the pod template shows the policy, as far as a template does."""
    images = [container["image"] for container in live.containers]
    if not workload.is_driver:
        return workload.image.reference in images
    # The controller takes a precompiled tag whenever the registry has one.
    group = workload.nodes[0]
    images += [image.replace(f"-{group.kernel}-{group.os}-", f"-{group.os}-") for image in images]
    wanted = [workload.image.reference, workload.template[INIT_CONTAINER] or workload.image.reference]
    variables = {
        each["name"]: each.get("value", "") for container in live.containers for each in container.get("env", [])
    }
    written = {
        each["name"]: each["value"] for each in get(workload.policy.spec, "ofedDriver.env", []) if "value" in each
    }
    return (
        all(image in images for image in wanted)
        and written.items() <= variables.items()
        and all(each in live.tolerations for each in workload.policy.spec.get("tolerations", []))
    )


def _upgrade_causes(running: Config, nodes: list[NicNode]) -> Iterator[Cause]:
    automatic = [each for each in policies_in_effect(running) if get(each.spec, "ofedDriver.upgradePolicy.autoUpgrade")]
    for node in nodes:
        state = node.labels.get(_UPGRADE_STATE, "upgrade-done")
        if state == "upgrade-failed":
            fix = "Remove the pods that block the drain, or mend the driver. The node stays cordoned until then."
            message = "The NIC driver's upgrade has failed."
            yield Cause(
                "nic-upgrade-failed", message, fix, [node.name], give_up_after=FIVE_MINUTES, explains_others=True
            )
        elif state not in ("", "upgrade-done") and any(_reaches(policy, node) for policy in automatic):
            yield Cause("nic-upgrade-running", f"The NIC driver's upgrade is at {state}.", nodes=[node.name])


def _nodes_in(config: Config, pool: ResolvedPool, nodes: list[NicNode]) -> list[NicNode]:
    if not covers_cluster(config):
        return [node for node in nodes if selector_of(pool).items() <= node.labels.items()]
    card = NIC_PRESENT if config["policyKind"] == "none" else f"{NFD}pci-10de.present"
    return [node for node in nodes if node.labels.get(card) == "true"]


def _pool_causes(running: Config, pool: ResolvedPool, nodes: list[NicNode]) -> Iterator[Cause]:
    """What the operator passes over in silence, and still reports ready."""
    name, fabric = pool["name"], pool["fabric"]
    with_driver = [policy for policy in policies_in_effect(running) if "ofedDriver" in policy.spec]
    for node in nodes:
        has_driver = any(_reaches(policy, node) for policy in with_driver) and KERNEL in node.labels
        if node.labels.get(NIC_PRESENT) != "true":
            message = f"NFD has found no NVIDIA NIC on nodes of pool `{name}`."
            fix = f"The operator needs the label {NIC_PRESENT}. Check the hardware and NFD's worker."
            yield Cause("nic-not-found", message, fix, [node.name], give_up_after=FIVE_MINUTES)
        elif fabric.get("nicDriver") == "operator" and not has_driver:
            message = f"No NIC driver reaches nodes of pool `{name}`."
            fix = "Declare their taints in the pool, and give them the labels that `gpuop plan` lists."
            yield Cause("nic-driver-missing", message, fix, [node.name], give_up_after=FIVE_MINUTES)
        elif "resource" in fabric and fabric["resource"] not in node.offered:
            message = f"Nodes of pool `{name}` do not advertise {fabric['resource']}."
            fix = "If this lasts, check their taints, and that their NICs have the fabric's link type."
            yield Cause("nic-resource-missing", message, fix, [node.name])


def _resource_causes(config: Config, running: Config, nodes: list[NicNode]) -> Iterator[Cause]:
    """Each resource must be on some node. Those of a fabric are checked on every node of its pool."""
    with_nic = [node for node in nodes if node.labels.get(NIC_PRESENT) == "true"]
    of_fabrics = {pool["fabric"].get("resource") for pool in nvidia_fabric_pools(config.values)}
    candidates = {
        name: [node for node in with_nic if is_placed_on(policy, node.labels)]
        for policy in policies_in_effect(running)
        for name in policy_resources(policy)
    }
    if "resourcePrefix" in (config["networkOperator.sriov"] or {}):
        for name, spec in virtual_function_resources(config["networkOperator"]).items():
            if spec["numVfs"]:
                candidates[name] = [node for node in nodes if spec["nodeSelector"].items() <= node.labels.items()]
    for name, reached in candidates.items():
        if name not in of_fabrics and not any(name in node.offered for node in reached):
            fix = "Check that its selectors match the NICs." if reached else "No node with an NVIDIA NIC is selected."
            yield Cause("nic-resource-missing", f"No node advertises {name}.", fix, blocks=bool(reached))


def _network_causes(config: Config, snapshot: NetworkSnapshot) -> Iterator[Cause]:
    for key in NETWORK_LISTS:
        for item in config[*ROOT, *key] or []:
            namespace = item.get("networkNamespace", "default")
            if (namespace, item["name"]) not in snapshot.attachments:
                message = f"The network {item['name']} has no NetworkAttachmentDefinition in {namespace} yet."
                yield Cause("network-missing", message, "Check that the namespace exists.", at=(*ROOT, *key))
    for node, status in snapshot.sriov_states.items():
        if status.get("syncStatus") != "Succeeded":
            message = "The SR-IOV operator has not finished configuring the NICs."
            yield Cause("sriov-not-synced", message, nodes=[node], detail=status.get("lastSyncError", "")[:400])
