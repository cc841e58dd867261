"""The driver upgrade's state machine. Source: pkg/upgrade in NVIDIA/k8s-operator-libs.

These faults are NVIDIA's:
- It watches neither pods nor cordons: see `upgrade_interval`.
- A cordoned node starts despite the limits, and the skip label counts only at `upgrade-required`.
- A node whose driver pod awaits the scheduler is left out of the count, so another starts.
- Nothing moves while any driver DaemonSet has more or fewer pods than it wants, as after an untolerated taint.
- A node that fails validation is uncordoned, and the rollout goes on.
- Switching `autoUpgrade` off removes the state label, and leaves the cordon.
"""

import math
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import get
from standin.jobs import can_evict, gpu_pods
from standin.objects import (
    DRIVERS,
    SKIP,
    UPGRADE,
    driver_settings,
    is_cordoned,
    is_ready,
    is_terminating,
    labels_of,
    name_of,
    node_of,
    owner_uid,
)

REQUESTED = "nvidia.com/gpu-driver-upgrade-requested"
WAS_CORDONED = "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable"
REVISION = "controller-revision-hash"
VALIDATION_SECONDS = 600
NOT_UNDER_WAY = ("", "upgrade-done", "upgrade-required")


class DriverNode(NamedTuple):
    """A node with its driver pod, as one pass found them."""

    node: dict
    state: str
    pod: dict
    is_current: bool
    has_same_driver: bool
    """The DaemonSet's latest pod would load the same driver."""

    @property
    def name(self):
        return name_of(self.node)

    @property
    def works(self):
        return self.is_current and is_ready(self.pod)

    def is_annotated(self, key):
        return get(self.node, ("metadata", "annotations", key)) == "true"


class UpgradeController:
    def __init__(self, api, settings):
        self._api, self._settings = api, settings
        self._seen, self._last_pass = None, -math.inf
        self._timers = {}

    def step(self, install):
        """Each pass moves a node by one state, and that wakes the controller for the next."""
        while True:
            nodes = self._api.nodes()
            daemon_sets = self._api.list("apps/v1", "DaemonSet", DRIVERS)
            watched = _watched(install, nodes, daemon_sets)
            is_due = self._settings.now() >= self._last_pass + self._settings.upgrade_interval
            if watched == self._seen and not is_due:
                return
            for node in nodes.values():
                if install.owner_of(node) and install.upgrade_policy(node) is None:
                    self._api.label(node, {UPGRADE: None})
            members = self._driver_nodes(nodes, daemon_sets)
            if members is None:
                # The real one fails here, and tries again within seconds.
                self._seen = None
                return
            self._seen, self._last_pass = watched, self._settings.now()
            for owner in install.drivers if install.has_owners else [install.policy]:
                self._pass(install, [member for member in members if install.owner_of(member.node) is owner])
            if _watched(install, nodes, daemon_sets) == watched:
                return

    def _driver_nodes(self, nodes, daemon_sets):
        pods = self._api.list("v1", "Pod", DRIVERS)
        revisions = sorted(self._api.list("apps/v1", "ControllerRevision", DRIVERS), key=lambda item: item["revision"])
        latest = {owner_uid(revision): labels_of(revision)[REVISION] for revision in revisions}
        members = []
        for daemon_set in daemon_sets:
            uid, wanted = daemon_set["metadata"]["uid"], driver_settings(daemon_set["spec"]["template"]["spec"])
            own = [pod for pod in pods if owner_uid(pod) == uid]
            if uid not in latest or len(own) != daemon_set["status"]["desiredNumberScheduled"]:
                return None
            for pod in own:
                # A scheduler that is not held counts as instant, so that no test meets the gap by chance.
                is_scheduled = get(pod, "spec.nodeName") or self._settings.schedules
                if is_scheduled and (node := nodes.get(node_of(pod))):
                    state, is_current = labels_of(node).get(UPGRADE, ""), labels_of(pod)[REVISION] == latest[uid]
                    members.append(DriverNode(node, state, pod, is_current, driver_settings(pod["spec"]) == wanted))
        return members

    def _pass(self, install, members):
        policy = install.upgrade_policy(members[0].node) if members else None
        if policy is None:
            return
        self._admit(install, members, _free_slots(members, policy))
        for member in members:
            self._advance(member, policy)

    def _admit(self, install, members, slots):
        waiting = {member.name: member for member in members if member.state == "upgrade-required"}
        for name in self._settings.node_order(list(waiting)):
            member = waiting[name]
            requested = member.is_annotated(REQUESTED)
            self._annotate(member, REQUESTED, None)
            if labels_of(member.node).get(SKIP) == "true" or (slots <= 0 and not is_cordoned(member.node)):
                continue
            slots -= 1
            if install.release >= (26, 7) and member.has_same_driver and not requested:
                self._cordon(member, True)
                self._move(member, "pod-restart-required")
            else:
                self._move(member, "cordon-required")

    def _advance(self, member, policy):
        match member.state:
            case "" | "upgrade-done":
                self._judge_afresh(member)
            case "cordon-required":
                self._cordon(member, True)
                self._move(member, "wait-for-jobs-required")
            case "wait-for-jobs-required":
                self._wait_for_jobs(member, policy.get("waitForCompletion", {}))
            case "pod-deletion-required":
                otherwise = "drain-required" if get(policy, "drain.enable") else "upgrade-failed"
                self._evict(member, gpu_pods(self._api, member.name), policy.get("podDeletion", {}), otherwise)
            case "drain-required":
                self._drain(member, policy.get("drain", {}))
            case "pod-restart-required":
                self._restart(member)
            case "validation-required":
                self._validate(member)
            case "upgrade-failed" if member.works:
                self._finish(member)
            case "uncordon-required":
                self._cordon(member, False)
                self._move(member, "upgrade-done")

    def _judge_afresh(self, member):
        if member.is_current and not member.is_annotated(REQUESTED):
            self._move(member, "upgrade-done")
            return
        if is_cordoned(member.node):
            self._annotate(member, WAS_CORDONED, "true")
        self._move(member, "upgrade-required")

    def _wait_for_jobs(self, member, options):
        selector = options.get("podSelector")
        is_busy = selector and self._api.pods_on(member.name, selector)
        if not is_busy or self._timed_out(member, options.get("timeoutSeconds", 0)):
            self._move(member, "pod-deletion-required")

    def _drain(self, member, options):
        pods = self._api.pods_on(member.name, options.get("podSelector", ""))
        pods = [pod for pod in pods if get(pod, ("metadata", "ownerReferences", 0, "kind")) != "DaemonSet"]
        self._evict(member, pods, options, "upgrade-failed")

    def _evict(self, member, pods, options, otherwise):
        if member.name in self._settings.undrainable or not all(can_evict(pod, options) for pod in pods):
            self._move(member, otherwise)
        elif not pods:
            self._move(member, "pod-restart-required")
        elif self._timed_out(member, options.get("timeoutSeconds", 300)):
            self._move(member, otherwise)
        else:
            for pod in pods:
                self._api.evict(pod)
            # The real one follows an eviction in the background, and needs no waking.
            self._seen = None

    def _restart(self, member):
        restarts = [status["restartCount"] for status in get(member.pod, "status.containerStatuses", [])]
        if not member.is_current:
            if not is_terminating(member.pod):
                self._api.connection.delete(member.pod)
        elif member.works:
            self._move(member, "validation-required")
        elif max(restarts, default=0) > 10:
            self._move(member, "upgrade-failed")

    def _validate(self, member):
        validators = self._api.pods_on(member.name, "app=nvidia-operator-validator")
        if validators and all(map(is_ready, validators)):
            self._finish(member)
        elif validators and self._timed_out(member, VALIDATION_SECONDS):
            self._move(member, "upgrade-failed")

    def _finish(self, member):
        self._move(member, "upgrade-done" if member.is_annotated(WAS_CORDONED) else "uncordon-required")
        self._annotate(member, WAS_CORDONED, None)

    def _timed_out(self, member, seconds):
        """Whether the node has been in its state for that long. Zero is no limit."""
        started = self._timers.setdefault(member.name, self._settings.now())
        return 0 < seconds < self._settings.now() - started

    def _move(self, member, state):
        self._timers.pop(member.name, None)
        self._api.label(member.node, {UPGRADE: state})

    def _cordon(self, member, cordoned):
        self._api.update(member.node, {"spec": {"unschedulable": cordoned or None}})

    def _annotate(self, member, key, value):
        if value or member.is_annotated(key):
            self._api.update(member.node, {"metadata": {"annotations": {key: value}}})


def _free_slots(members, policy):
    limit = policy.get("maxUnavailable", "25%")
    if isinstance(limit, str):
        limit = math.ceil(int(limit.removesuffix("%")) * len(members) / 100)
    unavailable = sum(is_cordoned(member.node) or not is_ready(member.node) for member in members)
    unavailable += sum(member.state == "cordon-required" for member in members)
    if unavailable >= limit:
        return 0
    under_way = sum(member.state not in NOT_UNDER_WAY for member in members)
    parallel = policy.get("maxParallelUpgrades", 1) or len(members)
    return min(parallel - under_way, limit - unavailable if limit < len(members) else limit)


def _watched(install, nodes, daemon_sets):
    """All that wakes the controller when it changes."""
    generations = [item["metadata"]["generation"] for item in (install.policy, *install.drivers, *daemon_sets)]
    if install.release < (26, 3):
        return generations, {name: dict(labels_of(node)) for name, node in nodes.items()}
    keys = (UPGRADE, SKIP) if install.release >= (26, 7) else (UPGRADE,)
    return generations, {name: [labels_of(node).get(key) for key in keys] for name, node in nodes.items()}
