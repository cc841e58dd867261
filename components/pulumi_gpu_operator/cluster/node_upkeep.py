"""Changes to nodes that the Kubernetes provider cannot make. Each is a merge patch, which never creates a Node."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, TypeAlias

from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT

from .connection import Connection
from .kinds import DRIVER_KIND

NodeLabels: TypeAlias = dict[str, dict[str, str]]
"""By node name, the labels that its pool gives it."""

DRIVER_OWNER = "nvidia.com/gpu-operator.driver.owner"
_NOT_UPGRADING = ("", "upgrade-required", "upgrade-done")
_PATCH_ANNOTATION = "pulumi.com/patchForce"


def remove_labels(connection: Connection, given: NodeLabels) -> None:
    """A label that someone has since given another value is theirs, and stays."""
    for node in _named(connection, given):
        labels = given[node["metadata"]["name"]]
        ours = [key for key, value in labels.items() if _labels(node).get(key) == value]
        connection.patch(node, {"metadata": {"labels": dict.fromkeys(ours), "annotations": {_PATCH_ANNOTATION: None}}})


def on_wrong_driver(connection: Connection, names: Collection[str]) -> list[str]:
    """Those that the default NVIDIADriver holds although another now selects them, which the operator never notices."""
    drivers = list(connection.list(*DRIVER_KIND))
    defaults = {driver["metadata"]["name"] for driver in drivers if get(driver, "spec.default")}
    selectors = [get(driver, "spec.nodeSelector", {}) for driver in drivers if not get(driver, "spec.default")]
    if not defaults or not selectors:
        return []
    return [
        node["metadata"]["name"]
        for node in _named(connection, names)
        if _labels(node).get(DRIVER_OWNER) in defaults
        and any(selector.items() <= _labels(node).items() for selector in selectors)
    ]


def release_from_driver(connection: Connection, names: Iterable[str]) -> None:
    """The operator then chooses each node's driver anew, and deletes the old driver's pod."""
    for name in names:
        connection.patch(_node(name), {"metadata": {"labels": {DRIVER_OWNER: None}}})


def cordoned_by_upgrade(connection: Connection, driver: Literal["gpu", "ofed"]) -> list[str]:
    """Both operators upgrade with one library, which names its marks after the driver."""
    state = f"nvidia.com/{driver}-driver-upgrade-state"
    cordoned_before = f"nvidia.com/{driver}-driver-upgrade.node-initial-state.unschedulable"
    return [
        node["metadata"]["name"]
        for node in connection.list("v1", "Node", labels=state, fields="spec.unschedulable=true")
        if _labels(node)[state] not in _NOT_UPGRADING and cordoned_before not in get(node, "metadata.annotations", {})
    ]


def cordoned_with_nic(connection: Connection) -> list[str]:
    nodes = connection.list("v1", "Node", labels=f"{NIC_PRESENT}=true", fields="spec.unschedulable=true")
    return [node["metadata"]["name"] for node in nodes]


def uncordon(connection: Connection, names: Iterable[str]) -> None:
    for name in names:
        connection.patch(_node(name), {"spec": {"unschedulable": None}})


def _named(connection: Connection, names: Collection[str]) -> Iterator[Tree]:
    if names:
        yield from (node for node in connection.list("v1", "Node") if node["metadata"]["name"] in names)


def _labels(node: Tree) -> dict[str, str]:
    return dict(get(node, "metadata.labels", {}))


def _node(name: str) -> Tree:
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}
