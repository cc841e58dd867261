"""Orders a pause of driver upgrades before the change that it holds back, and a resume after it."""

import time

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, get, merge, put

from .connection import CONFLICT, MANAGER, Connection
from .managers import PULUMI_MANAGERS

_PAUSING = {"autoUpgrade": (False,), "maxUnavailable": (0, "0%")}
_TRIES = 5
# The operator has taken up to 6 s to copy a change into a DaemonSet.
_CATCH_UP_SECONDS = 15


def policy_path(item: Tree) -> Path:
    return ("spec", "upgradePolicy") if item["kind"] == "NVIDIADriver" else ("spec", "driver", "upgradePolicy")


def pause_of(item: Tree) -> Tree:
    """The fields by which a ClusterPolicy or NVIDIADriver holds upgrades back, as a part of its manifest."""
    found: Tree = {}
    for key, values in _PAUSING.items():
        if (value := get(item, (*policy_path(item), key))) in values:
            put(found, (*policy_path(item), key), value)
    return found


def pause_now(connection: Connection, desired: Tree) -> None:
    """Writes the pause that `desired` has, and nothing else, to the live object."""
    pause, live = pause_of(desired), connection.find(desired)
    if live is None or merge(live, pause) == live:
        return
    for _ in range(_TRIES):
        written = connection.patch(live, pause)
        if written is None or merge(written, pause) == written:
            _disown(connection, desired)
            return
        # For a moment after a CRD is upgraded, the server still drops its new fields.
        time.sleep(1)
    message = f"The {live['kind']} `{live['metadata']['name']}` cannot be paused: its CRD has no `upgradePolicy`."
    raise refusal(Finding("pause-dropped", "error", ("manage", "crds"), message, "Upgrade the CRDs first."))


def change_while_paused(connection: Connection, desired: Tree) -> None:
    """Where `desired` both ends a pause and changes the driver, writes the change alone and lets the operator see it.

    The operator obeys an upgrade policy at once, and would otherwise evict nodes for the driver that is on its way out.
    """
    live = connection.find(desired)
    if live is None or not pause_of(live) or pause_of(desired):
        return
    before = _driver_generations(connection)
    # Under the provider's own name, so that its next write meets no conflict.
    if manager := _providers_manager(live):
        connection.apply(merge(desired, pause_of(live)), manager=manager)
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    while before and time.monotonic() < deadline:
        has_begun = _driver_generations(connection) != before
        # The operator writes its DaemonSets one after another.
        time.sleep(1)
        if has_begun:
            return


def _providers_manager(live: Tree) -> str | None:
    applied = [entry for entry in get(live, "metadata.managedFields", []) if entry["operation"] == "Apply"]
    field = ("fieldsV1", *(f"f:{step}" for step in policy_path(live)))
    owners = [each["manager"] for each in applied if get(each, field) is not None]
    return next((name for name in owners if name.startswith(PULUMI_MANAGERS)), None)


def _driver_generations(connection: Connection) -> dict[str, int]:
    return {
        each["metadata"]["uid"]: each["metadata"]["generation"]
        for each in connection.list("apps/v1", "DaemonSet")
        if each["metadata"]["name"].startswith("nvidia-") and get(each, "spec.updateStrategy.type") == "OnDelete"
    }


def _disown(connection: Connection, like: Tree) -> None:
    """A field that our patch still owned would make the provider's later resume a conflict."""
    for tries_left in reversed(range(_TRIES)):
        metadata = get(connection.find(like), "metadata", {})
        entries = metadata.get("managedFields", [])
        others = [entry for entry in entries if (entry["manager"], entry["operation"]) != (MANAGER, "Update")]
        changes = {"managedFields": others, "resourceVersion": metadata.get("resourceVersion")}
        try:
            connection.patch(like, {"metadata": changes})
        except ConfigError as error:
            # The operator has written its status meanwhile.
            if error.findings[0].rule != CONFLICT or not tries_left:
                raise
        else:
            return
