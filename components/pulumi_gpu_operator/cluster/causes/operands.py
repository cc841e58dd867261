"""The predicted operands against the live ones."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pulumi_gpu_operator.cluster.live_objects import LiveObject, LiveWorkload
from pulumi_gpu_operator.cluster.nodes import DRIVER_OWNER, NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, TEN_SECONDS, Cause, OperandStatus
from pulumi_gpu_operator.cluster.snapshot import Snapshot
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.tree import pick
from pulumi_gpu_operator.fleet.node_groups import KERNEL, RHCOS, Nodes
from pulumi_gpu_operator.gpu.predict.nodes import deploys_on
from pulumi_gpu_operator.gpu.predict.operands import Workload, planned

from . import operator, rollouts, templates


def check_operands(config: Config, snapshot: Snapshot, live: list[LiveObject]) -> Iterator[Cause | OperandStatus]:
    """`live` holds the configuration's own custom resources."""
    # The prediction knows a group only by its name, so each gets its index as one.
    groups = {str(index): group for index, group in enumerate(snapshot.gpu_nodes)}
    fleet = [
        Nodes.from_labels(group.labels, name, len(group.names), group.info.container_runtime)
        for name, group in groups.items()
    ]
    owners = {resource.key: resource for resource in live}
    acted_on = {resource.key: operator.has_acted_on(resource, snapshot) for resource in live}
    unmatched: dict[str, list[LiveWorkload]] = {}
    for item in (*snapshot.daemon_sets, *snapshot.deployments):
        unmatched.setdefault(item.owner_key, []).append(item)

    with_driver: set[NodeGroup] = set()
    for workload in planned(config, fleet):
        reached = [groups[nodes.name] for nodes in workload.nodes]
        targets = [group for group in reached if group.can_run(workload.template.label)]
        if workload.is_driver:
            with_driver.update(targets)
        found = _pop_match(workload, unmatched.get(workload.owner, []))
        if found and not workload.refusal:
            # An encrypted value of a stack file cannot be compared.
            with suppress(NotKnown):
                yield from templates.template_causes(workload, found, owners[workload.owner], acted_on[workload.owner])
        yield from _check_rollout(config, snapshot, workload, found, targets)

    for owner in owners:
        if groups and not acted_on[owner]:
            for leftover in unmatched.get(owner, []):
                yield Cause("change-not-applied", f"The operator has not yet removed {leftover.name}.")
    if config["driver.useNvidiaDriverCRD"] and config["driver.enabled"]:
        needing = [groups[nodes.name] for nodes in fleet if deploys_on(config, nodes, "driver")]
        yield from _without_driver(snapshot, [group for group in needing if group not in with_driver])


def _check_rollout(
    config: Config, snapshot: Snapshot, workload: Workload, found: LiveWorkload | None, targets: list[NodeGroup]
) -> Iterator[Cause | OperandStatus]:
    assigned = [group for group in targets if not _has_other_owner(workload, group)]
    elsewhere = [group for group in targets if _has_other_owner(workload, group)]
    misassigned = [group for group in elsewhere if not _yields_to_outside_driver(config, workload, group, snapshot)]
    for group in misassigned:
        yield _wrong_owner(workload, group)
    ready = 0
    if workload.refusal:
        message = f"The operator cannot deploy {workload.name}: {workload.refusal}."
        yield Cause("operand-refused", message, "`gpuop check` says more.", give_up_after=TEN_SECONDS)
    elif found is None:
        # The operator makes a DaemonSet only for an NVIDIADriver that owns a node.
        if assigned or not elsewhere:
            message = f"The operator has not created {workload.kind} {workload.name} for {workload.owner}."
            yield Cause("operand-missing", message)
    elif workload.kind == "DaemonSet":
        ready, causes = rollouts.progress(config, workload, found, assigned)
        yield from causes
    name = found.name if found else workload.name
    yield OperandStatus(name, workload.owner, _images(workload), ready, len(names_of([*assigned, *misassigned])))


def _has_other_owner(workload: Workload, group: NodeGroup) -> bool:
    wanted, found = workload.node_selector.get(DRIVER_OWNER), group.labels.get(DRIVER_OWNER)
    return bool(wanted and found and wanted != found)


def _yields_to_outside_driver(config: Config, workload: Workload, group: NodeGroup, snapshot: Snapshot) -> bool:
    """The default NVIDIADriver rightly leaves a node to any other that selects it, even one of another stack."""
    owner = snapshot.resource("NVIDIADriver", group.labels[DRIVER_OWNER])
    ours = {driver["name"] for driver in config["nvidiaDrivers"]}
    if owner is None or owner.name in ours or not config[*workload.spec, "default"]:
        return False
    return group.matches(owner.spec.get("nodeSelector", {}))


def _wrong_owner(workload: Workload, group: NodeGroup) -> Cause:
    wanted, found = workload.node_selector[DRIVER_OWNER], group.labels[DRIVER_OWNER]
    message = f"Nodes that NVIDIADriver {wanted} selects still run the driver of NVIDIADriver {found}."
    fix = (
        "The operator does not notice a node's new label. Drain the node, since its driver will be replaced at once,"
        f" and run `kubectl label node NODE {DRIVER_OWNER}-`."
    )
    return Cause("wrong-driver-owner", message, fix, group.names, give_up_after=ONE_MINUTE, explains_others=True)


def _images(workload: Workload) -> list[str]:
    main_paths = (workload.spec, (workload.operand,))
    main_first = sorted(workload.images.values(), key=lambda image: image.path not in main_paths)
    references = [image.reference if isinstance(image.reference, str) else "(encrypted)" for image in main_first]
    return list(dict.fromkeys(references))


def _pop_match(workload: Workload, candidates: list[LiveWorkload]) -> LiveWorkload | None:
    """Removes and returns the live object of a predicted workload."""
    kernel = pick(workload.node_selector, (KERNEL, RHCOS))
    for item in candidates:
        if item.kind == workload.kind and workload.matches(item.name) and kernel.items() <= item.node_selector.items():
            candidates.remove(item)
            return item
    return None


def _without_driver(snapshot: Snapshot, groups: Iterable[NodeGroup]) -> Iterator[Cause]:
    """An NVIDIADriver from outside this configuration will do as well."""
    selectors = [item.node_selector for item in snapshot.daemon_sets if item.owner_kind == "NVIDIADriver"]
    for group in groups:
        if group.can_run("driver") and not any(map(group.matches, selectors)):
            fix = "Put the nodes in a pool, or widen a selector in `nvidiaDrivers`."
            yield Cause(
                "no-driver", "No NVIDIADriver selects these GPU nodes.", fix, group.names, give_up_after=ONE_MINUTE
            )
