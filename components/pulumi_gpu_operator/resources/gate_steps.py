"""What the anchor and the gate do to a cluster. It runs in their providers' process, where there is no program."""

import json
from contextlib import suppress
from typing import NamedTuple

from pulumi_gpu_operator.cluster import node_upkeep
from pulumi_gpu_operator.cluster.connection import Connection, connect
from pulumi_gpu_operator.cluster.jobs import running_gpu_jobs
from pulumi_gpu_operator.cluster.node_upkeep import NodeLabels
from pulumi_gpu_operator.cluster.removal import (
    Access,
    Home,
    Refused,
    Subject,
    clear_for_removal,
    home_of,
    shows_subject,
)
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, without_empty


class Cleared(NamedTuple):
    """What a gate found when it let a deletion through."""

    connection: Connection | None
    cordoned: list[str]
    ends_rollout: bool = False


_cleared: dict[str, Cleared] = {}
"""By the component's URN, for the rest of this Pulumi command."""


def gate_written(olds: Tree, news: Tree) -> Tree:
    """Returns the gate's outputs."""
    if (access := _access(news)) is None or "nicNamespace" in news:
        return news
    subject, home = _subject(news), _home(olds)
    if subject.witness or (subject.protects_jobs and not subject.cluster_is_named):
        # Only an aid: without it, the deletion needs other proof of its cluster.
        with suppress(ConfigError):
            connection = connect(access.target)
            if (subject.witness or not home) and shows_subject(connection, subject):
                home = home_of(connection)
    if _labels(olds) or _labels(news):
        _follow_pools(access, subject, _labels(olds) if olds else _labels(news), _labels(news))
    return _with_home(news, home) | without_empty({"reached": news.get("revision")})


def gate_deleted(props: Tree) -> None:
    if "nicNamespace" in props:
        _await_nic_drivers(props)
        return
    if (access := _access(props)) is None or props["owner"] in _cleared:
        return
    subject = _subject(props)
    connection = clear_for_removal(subject, access, _home(props))
    cordoned = _cordoned_by_upgrades(connection, subject) if connection else []
    if cordoned:
        _say(f"A driver upgrade has cordoned {', '.join(cordoned)}. They are uncordoned once the operator has gone.")
    _cleared[props["owner"]] = Cleared(connection, cordoned, subject.stops_upgrades)


def _cordoned_by_upgrades(connection: Connection, subject: Subject) -> list[str]:
    """Ask before the policies are deleted, since the labels that tell whose cordon it is go with them."""
    names = set()
    if subject.stops_upgrades:
        names.update(node_upkeep.cordoned_by_upgrade(connection, "gpu"))
    if subject.stops_nic_upgrades:
        names.update(node_upkeep.cordoned_by_upgrade(connection, "ofed"))
    return sorted(names)


def _await_nic_drivers(props: Tree) -> None:
    from pulumi_gpu_operator.cluster.network.waits import wait_for_drivers_to_go

    access, cleared = _access(props), _cleared.get(props["owner"])
    # A gate that was passed without a connection has found the cluster gone, or was forced.
    if access is None or (cleared and cleared.connection is None):
        return
    connection = connect(access.target)
    wait_for_drivers_to_go(connection, props["nicNamespace"])
    # Where only the Network Operator goes, no gate has looked while the nodes still told whose cordon it is.
    if cleared is None and (cordoned := node_upkeep.cordoned_with_nic(connection)):
        _say(
            f"These nodes stay cordoned: {', '.join(cordoned)}."
            " If an upgrade of the NIC driver cordoned one, run `kubectl uncordon NAME`."
        )


def anchor_written(news: Tree) -> Tree:
    """Returns the anchor's outputs."""
    home = None
    if (access := _access(news)) and _labels(news):
        with suppress(ConfigError):
            home = home_of(connect(access.target))
    return _with_home(news, home)


def anchor_deleted(props: Tree) -> None:
    labels = _labels(props)
    connection, cordoned, ends_rollout = _cleared.get(props["owner"]) or _cleared_earlier(props)
    if connection:
        node_upkeep.remove_labels(connection, labels)
        node_upkeep.uncordon(connection, cordoned)
    if connection and ends_rollout:
        from pulumi_gpu_operator.cluster.rollout.controls import abandon

        abandon(connection, layouts=True)


def _cleared_earlier(props: Tree) -> Cleared:
    """For a deletion that failed after its gate, or an install that failed before it."""
    access, home = _access(props), _home(props)
    if access and home:
        with suppress(ConfigError):
            connection = connect(access.target)
            if home_of(connection).uid == home.uid:
                return Cleared(connection, [])
    if access and (labels := _labels(props)):
        _say(f"The cluster of {', '.join(labels)} was not reached, so any labels of their pools stay.")
    return Cleared(None, [])


def _follow_pools(access: Access, subject: Subject, before: NodeLabels, after: NodeLabels) -> None:
    """Does what the node patches cannot: unlabels the nodes that have left, and moves the rest to their drivers."""
    left = {name: labels for name, labels in before.items() if name not in after}
    try:
        connection = connect(access.target)
        if not shows_subject(connection, subject):
            raise Refused(f"The cluster at {connection.server} does not have `{subject.name}`, so no node was changed.")
        node_upkeep.remove_labels(connection, left)
        misplaced = node_upkeep.on_wrong_driver(connection, after)
        # The guard has judged the move of a node whose labels changed in this update, and of no other.
        unjudged = [name for name in misplaced if before.get(name) == after[name]]
        busy = sorted({job.node for job in running_gpu_jobs(connection, unjudged)})
        node_upkeep.release_from_driver(connection, set(misplaced) - set(busy))
    except ConfigError as error:
        if subject.protects_jobs:
            raise
        _say(f"The nodes were not checked for old labels. {error.findings[0].message}")
        return
    if busy:
        _say(
            f"These nodes run GPU jobs, and so stay on the default driver: {', '.join(busy)}."
            f" To move one to its pool's driver, run `kubectl label node NAME {node_upkeep.DRIVER_OWNER}-`."
        )


def _access(props: Tree) -> Access | None:
    """None where the provider renders YAML."""
    settings = json.loads(props["access"])
    return None if settings is None else Access(**settings)


def _subject(props: Tree) -> Subject:
    return Subject(**json.loads(props["subject"]))


def _labels(props: Tree) -> NodeLabels:
    return dict(json.loads(props.get("labels", "{}")))


def _home(props: Tree) -> Home | None:
    return Home(*props["home"]) if props.get("home") else None


def _with_home(props: Tree, home: Home | None) -> Tree:
    return props | without_empty({"home": list(home or ())})


def _say(message: str) -> None:
    """The engine shows a provider's output among the diagnostics."""
    print(message, flush=True)
