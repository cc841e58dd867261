"""The GPU nodes with their driver pods and jobs, cut down to what a rollout decides by."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from pulumi_gpu_operator.cluster.causes.upgrades import DAEMON_SET_TOLERATIONS
from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.jobs import owner_of, running_gpu_pods
from pulumi_gpu_operator.cluster.nodes import ROLLOUT_PHASE, is_in_service, nvidia_resources, taints_of
from pulumi_gpu_operator.cluster.pods import NOT_READY, PodProblem, read_pod
from pulumi_gpu_operator.core.kubernetes.selectors import Selectors, label_selector_matches
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels as keys
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL
from pulumi_gpu_operator.stack.rollout.facts import DriverPod, Job, RolloutNode
from pulumi_gpu_operator.stack.rollout.plan import Plan, PoolPlan

from .install import DRIVER_SELECTOR, LiveInstall, layout_digest, read_layouts
from .marks import marked_node

MANAGER_SELECTOR = "app=nvidia-mig-manager"
_VALIDATOR = "nvidia-operator-validator"
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_NO_POOL = PoolPlan("", {}, {})


def read_nodes(
    connection: Connection, install: LiveInstall, plan: Plan, policies: Mapping[str, Tree]
) -> list[RolloutNode]:
    """Pods are read after nodes, so that a node which is seen cordoned is seen with all its jobs."""
    layouts = read_layouts(connection, install)
    layout_of = cache(lambda label: layout_digest(layouts, label))
    pools = Selectors({index: dict(pool.selector) for index, pool in enumerate(plan.pools)})
    has_validator = any(get(item.spec, "template.metadata.labels.app") == _VALIDATOR for item in install.daemon_sets)
    nodes, taints = [], {}
    for manifest in connection.list("v1", "Node"):
        labels = get(manifest, "metadata.labels", {})
        if not is_gpu_node(labels):
            continue
        pool = next((plan.pools[index] for index in pools.matching(labels)), _NO_POOL)
        node = marked_node(
            manifest,
            pool=pool.name or labels.get(keys.POOL, ""),
            ready=is_in_service(manifest),
            validated=not has_validator or labels.get(DEPLOY_LABEL + "operator-validator") == "false",
            allocatable=nvidia_resources(get(manifest, "status.allocatable", {})),
            planned=pool.resources,
            layout=layout_of(labels.get(keys.MIG_CONFIG)),
        )
        nodes.append(node)
        if found := [taint for taint in taints_of(manifest) if taint.effect == "NoSchedule"]:
            taints[node.name] = found

    daemon_sets = {item.name: item for item in install.daemon_sets if item.is_driver}
    drivers = _driver_pods(connection, install, daemon_sets)
    validated = nodes_with_pod(connection, install, f"app={_VALIDATOR}", only_ready=True)
    has_holds = any(node.layout_hold for node in nodes)
    managed = nodes_with_pod(connection, install, MANAGER_SELECTOR) if has_holds else set()
    for index, node in enumerate(nodes):
        driver = drivers.get(node.name)
        owner = daemon_sets.get(driver.daemon_set) if driver else None
        tolerations = [*owner.tolerations, *DAEMON_SET_TOLERATIONS] if owner else None
        stalling = (
            str(each) for each in taints.get(node.name, []) if tolerations and not each.tolerated_by(tolerations)
        )
        nodes[index] = replace(
            node,
            driver=driver,
            stalling_taint=next(stalling, ""),
            validated=node.validated or node.name in validated,
            has_manager_pod=node.name in managed,
        )

    shared = get(install.root.spec, "driver.upgradePolicy", {})
    by_daemon_set = {name: policies.get(item.owner_key, shared) for name, item in daemon_sets.items()}
    deletion = {
        node.name: by_daemon_set.get(node.driver.daemon_set if node.driver else "", shared).get("podDeletion", {})
        for node in nodes
        if node.needs_change
    }
    jobs = _jobs(connection, deletion, evicts=plan.evict_after_seconds is not None)
    return [replace(node, jobs=jobs[node.name]) if node.name in jobs else node for node in nodes]


def is_gpu_node(labels: Mapping[str, str]) -> bool:
    return labels.get(keys.GPU_PRESENT) == "true" or ROLLOUT_PHASE in labels


def nodes_with_pod(
    connection: Connection, install: LiveInstall, selector: str, *, only_ready: bool = False
) -> set[str]:
    pods = (
        read_pod(item, is_driver=False) for item in connection.list("v1", "Pod", install.namespace, labels=selector)
    )
    return {pod.node for pod in pods if pod.ready or not only_ready}


def _driver_pods(connection: Connection, install: LiveInstall, daemon_sets: Collection[str]) -> dict[str, DriverPod]:
    """By node. A pod without an owner is left from the move to NVIDIADrivers, and is outdated."""
    found: dict[str, DriverPod] = {}
    for manifest in connection.list("v1", "Pod", install.namespace, labels=DRIVER_SELECTOR):
        owner = get(manifest, ("metadata", "ownerReferences", 0), {})
        if get(manifest, "metadata.deletionTimestamp") or (owner and owner["name"] not in daemon_sets):
            continue
        pod = read_pod(manifest, is_driver=True)
        current = bool(owner) and install.revisions.get(owner["uid"], pod.revision) == pod.revision
        cannot_pull = pod.problem is not None and pod.problem.reason in _PULL_FAILURES
        name = sys.intern(owner.get("name", ""))
        if pod.node not in found or not current:
            found[pod.node] = DriverPod(name, _version(manifest), current, pod.ready, _words(pod.problem), cannot_pull)
    return found


def _version(pod: Tree) -> str:
    """The tag or digest of the driver's image."""
    containers = pod["spec"]["containers"]
    driver = next((each for each in containers if each["name"] == "nvidia-driver-ctr"), containers[-1])
    name = driver["image"].rpartition("/")[2]
    return sys.intern(name.partition("@")[2] or name.partition(":")[2])


def _words(problem: PodProblem | None) -> str:
    if problem is None or problem.reason == NOT_READY:
        return ""
    return f"cannot pull {problem.image}" if problem.reason in _PULL_FAILURES else f"is in {problem.reason}"


def _jobs(connection: Connection, deletion: Mapping[str, Tree], *, evicts: bool) -> dict[str, list[Job]]:
    """`deletion` has the upgrade policy's `podDeletion` for each node whose jobs matter."""
    budgets: dict[str, list[Tree]] = {}
    if evicts and deletion:
        for budget in connection.list("policy/v1", "PodDisruptionBudget"):
            if not get(budget, "status.disruptionsAllowed"):
                budgets.setdefault(budget["metadata"]["namespace"], []).append(budget)
    jobs: dict[str, list[Job]] = {}
    for pod in running_gpu_pods(connection, deletion):
        metadata, node = pod["metadata"], pod["spec"]["nodeName"]
        namespace = sys.intern(metadata["namespace"])
        obstacle = _obstacle(pod, deletion[node], budgets.get(namespace, [])) if evicts else ""
        job = Job(namespace, metadata["name"], owner_of(pod), obstacle, "deletionTimestamp" in metadata)
        jobs.setdefault(node, []).append(job)
    return jobs


def _obstacle(pod: Tree, deletion: Tree, exhausted_budgets: list[Tree]) -> str:
    controller = next((owner for owner in get(pod, "metadata.ownerReferences", []) if owner.get("controller")), None)
    if controller is None and not deletion.get("force"):
        return "has no controller"
    if controller and controller["kind"] == "DaemonSet":
        return "belongs to a DaemonSet"
    if any("emptyDir" in volume for volume in get(pod, "spec.volumes", [])) and not deletion.get("deleteEmptyDir"):
        return "has an emptyDir volume"
    for budget in exhausted_budgets:
        if label_selector_matches(get(budget, "spec.selector"), get(pod, "metadata.labels", {})):
            return f"is under the disruption budget {budget['metadata']['name']}"
    return ""
