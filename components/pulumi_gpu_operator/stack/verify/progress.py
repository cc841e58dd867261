"""From a test's pods to its verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pulumi_gpu_operator.core.tree import Tree, get

from .jobs import Limits
from .parsers import judge_cuda, judge_dcgm, judge_nccl, telling_lines
from .plan import Trial
from .results import Outcome, Verdict, not_tested

# A pull can fail once, and a finished test's GPUs take a moment to be free again.
_PATIENCE_SECONDS = 60
_NO_POD = "its Job made no pod: the namespace's events say why"
_STARTING = ("ContainerCreating", "PodInitializing")
_INDEX = ("metadata", "annotations", "batch.kubernetes.io/job-completion-index")
_STATE = ("status", "containerStatuses", 0, "state")


@dataclass
class Progress:
    """Follows one test. Times are seconds on any one clock."""

    trial: Trial
    limits: Limits
    created_at: float
    _started_at: float | None = None
    _stuck_since: float | None = None
    _has_seen_pod: bool = False

    def verdict(self, pods: Sequence[Tree], now: float, read_log: Callable[[Tree], str]) -> Verdict | None:
        """None while the test goes on."""
        first = next((pod for pod in pods if get(pod, _INDEX, "0") == "0"), None)
        for pod in pods:
            if why := _interruption(pod):
                return not_tested(why)
        if self._has_seen_pod and first is None:
            return not_tested("its pod was deleted")
        self._has_seen_pod = first is not None
        if first and (ended := get(first, (*_STATE, "terminated"))):
            if get(first, "metadata.deletionTimestamp"):
                return not_tested("its pod was deleted")
            return _judge(self.trial, ended, read_log(first))
        if self._started_at is None and sum(map(_has_started, pods)) == len(self.trial.nodes):
            self._started_at = now
        if self._started_at is None:
            return self._verdict_before_start(pods, now)
        if first and now - self._started_at >= self.limits.to_run:
            why = f"it hung: no end after {self.limits.to_run} seconds"
            return Verdict(Outcome.FAILED, why, telling_lines(read_log(first)))
        return None

    def _verdict_before_start(self, pods: Sequence[Tree], now: float) -> Verdict | None:
        trouble = next(filter(None, map(_trouble, pods)), "") if pods else _NO_POD
        if not trouble:
            self._stuck_since = None
        elif self._stuck_since is None:
            self._stuck_since = now
        is_stuck = self._stuck_since is not None and now - self._stuck_since >= _PATIENCE_SECONDS
        if is_stuck or now - self.created_at >= self.limits.to_start:
            return not_tested(trouble or f"its pod did not start in {self.limits.to_start} seconds")
        return None


def _has_started(pod: Tree) -> bool:
    return bool({"running", "terminated"} & get(pod, _STATE, {}).keys())


def _condition(pod: Tree, name: str) -> Tree:
    return next((each for each in get(pod, "status.conditions", []) if each["type"] == name), {})


def _interruption(pod: Tree) -> str:
    """What stopped the pod, where that says nothing about the GPU."""
    if (disruption := _condition(pod, "DisruptionTarget")).get("status") == "True":
        return f"its pod had to give way ({disruption.get('reason', 'evicted')})"
    if get(pod, "status.phase") == "Failed" and (reason := get(pod, "status.reason")):
        return f"the node refused or stopped its pod: {reason} {get(pod, 'status.message', '')}".strip()
    if get(pod, (*_STATE, "terminated", "reason")) == "OOMKilled":
        return "its pod ran out of memory"
    return ""


def _trouble(pod: Tree) -> str:
    if (scheduling := _condition(pod, "PodScheduled")).get("status") == "False":
        return f"its pod found no room: {scheduling.get('message', '')}"
    waiting = get(pod, (*_STATE, "waiting"), {})
    if waiting.get("reason") and waiting["reason"] not in _STARTING:
        return f"its pod did not start: {waiting['reason']} {waiting.get('message', '')}".strip()
    return ""


def _judge(trial: Trial, ended: Tree, log: str) -> Verdict:
    if ended.get("reason") in ("StartError", "ContainerCannotRun"):
        # This is how a broken toolkit or driver shows.
        return Verdict(Outcome.FAILED, "a container with a GPU cannot start", telling_lines(ended.get("message", "")))
    if ended.get("reason") == "ContainerStatusUnknown":
        return not_tested("the node lost track of its pod")
    if trial.kind == "cuda":
        return judge_cuda(log, ended["exitCode"], trial.devices)
    if trial.kind == "dcgm":
        return judge_dcgm(log, ended["exitCode"], trial.level)
    return judge_nccl(log, ended["exitCode"], trial.floor)
