"""The predicted operands against the live ones."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pulumi_gpu_operator.cluster.nodes import DRIVER_OWNER, NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import A_WHILE, BRIEFLY, Cause, Rollout
from pulumi_gpu_operator.cluster.snapshot import Controller, Snapshot
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.tree import Tree, pick
from pulumi_gpu_operator.fleet.node_groups import KERNEL, RHCOS, Nodes
from pulumi_gpu_operator.gpu.predict.nodes import deploys_on
from pulumi_gpu_operator.gpu.predict.operands import Workload, planned

from . import resources, rollouts, templates


def operands(config: Config, snapshot: Snapshot, live: dict[str, Tree]) -> Iterator[Cause | Rollout]:
    """`live` has the custom resources by `Kind/name`."""
    gpus = [group for group in snapshot.nodes if group.has_gpu]
    # A group's name is its index, by which the prediction leads back to it.
    alike = [
        Nodes.from_labels(group.labels, str(index), len(group.names), group.info.get("containerRuntimeVersion"))
        for index, group in enumerate(gpus)
    ]
    owned: dict[str, list[Controller]] = {}
    for item in (*snapshot.daemon_sets, *snapshot.deployments):
        owned.setdefault("/".join(item.owner), []).append(item)
    answered = {owner: resources.is_answered(resource, snapshot) for owner, resource in live.items()}
    with_driver: set[NodeGroup] = set()
    for workload in planned(config, alike):
        reached = (gpus[int(group.name)] for group in workload.nodes)
        groups = [group for group in reached if group.takes(workload.template.label)]
        with_driver.update(groups if workload.is_driver else ())
        misassigned = [group for group in groups if _has_other_owner(workload, group)]
        assigned = [group for group in groups if group not in misassigned]
        for group in misassigned:
            if _yields_to_outside_driver(config, workload, group, snapshot, live):
                groups.remove(group)
            else:
                yield _wrong_owner(workload, group)
        # The operator makes a DaemonSet only for an NVIDIADriver that owns a node.
        is_expected = bool(assigned) or not misassigned
        found, progress = _take(workload, owned.get(workload.owner, [])), rollouts.Progress()
        if workload.refusal:
            message = f"The operator cannot deploy {workload.name}: {workload.refusal}."
            yield Cause("operand-refused", message, "`gpuop check` says more.", patience=BRIEFLY)
        elif found is None and is_expected:
            message = f"The operator has not created {workload.kind} {workload.name} for {workload.owner}."
            yield Cause("operand-missing", message)
        elif found:
            # An encrypted value of a stack file cannot be compared.
            with suppress(NotKnown):
                yield from templates.differences(workload, found, live[workload.owner], answered[workload.owner])
            if workload.kind == "DaemonSet":
                progress = rollouts.progress(config, workload, found, assigned)
        yield from progress.causes
        references = (i.reference for i in sorted(workload.images.values(), key=lambda i: not _is_own(workload, i)))
        images = list(dict.fromkeys(text if isinstance(text, str) else "(encrypted)" for text in references))
        name = found.name if found else workload.name
        yield Rollout(name, workload.owner, images, progress.ready, len(names_of(groups)))

    for owner in live:
        for left in owned.get(owner, []) if gpus and not answered[owner] else ():
            yield Cause("change-not-applied", f"The operator has not yet removed {left.name}.")
    if config["driver.useNvidiaDriverCRD"] and config["driver.enabled"]:
        needing = (gpus[int(group.name)] for group in alike if deploys_on(config, group, "driver"))
        yield from _without_driver(snapshot, (group for group in needing if group not in with_driver))


def _has_other_owner(workload: Workload, group: NodeGroup) -> bool:
    wanted, found = workload.node_selector.get(DRIVER_OWNER), group.labels.get(DRIVER_OWNER)
    return bool(wanted and found and wanted != found)


def _yields_to_outside_driver(
    config: Config, workload: Workload, group: NodeGroup, snapshot: Snapshot, live: dict[str, Tree]
) -> bool:
    """The default NVIDIADriver rightly leaves a node to any other that selects it, even one of another stack."""
    owner = snapshot.resource("NVIDIADriver", group.labels[DRIVER_OWNER])
    if owner is None or owner in live.values() or not config[*workload.spec, "default"]:
        return False
    return group.matches(owner["spec"].get("nodeSelector", {}))


def _wrong_owner(workload: Workload, group: NodeGroup) -> Cause:
    wanted, found = workload.node_selector[DRIVER_OWNER], group.labels[DRIVER_OWNER]
    message = f"Nodes that NVIDIADriver {wanted} selects still run the driver of NVIDIADriver {found}."
    fix = (
        "The operator does not notice a node's new label. Drain the node, since its driver will be replaced at once,"
        f" and run `kubectl label node NODE {DRIVER_OWNER}-`."
    )
    return Cause("wrong-driver-owner", message, fix, group.names, patience=A_WHILE, explains_others=True)


def _is_own(workload: Workload, image: Image) -> bool:
    return image.path in (workload.spec, (workload.operand,))


def _take(workload: Workload, candidates: list[Controller]) -> Controller | None:
    """Removes and returns the live object of a workload."""
    named = [item for item in candidates if workload.matches(item.name) and item.manifest["kind"] == workload.kind]
    kernels = pick(workload.node_selector, (KERNEL, RHCOS))
    found = next((item for item in named if kernels.items() <= item.pod.get("nodeSelector", {}).items()), None)
    if found:
        candidates.remove(found)
    return found


def _without_driver(snapshot: Snapshot, groups: Iterable[NodeGroup]) -> Iterator[Cause]:
    """An NVIDIADriver from outside this configuration will do as well."""
    others = [item.pod.get("nodeSelector", {}) for item in snapshot.daemon_sets if item.owner[0] == "NVIDIADriver"]
    for group in groups:
        if group.takes("driver") and not any(map(group.matches, others)):
            fix = "Put the nodes in a pool, or widen a selector in `nvidiaDrivers`."
            yield Cause("no-driver", "No NVIDIADriver selects these GPU nodes.", fix, group.names, patience=A_WHILE)
