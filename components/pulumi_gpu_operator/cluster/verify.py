"""Runs the acceptance tests in a cluster."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.stack.verify.jobs import JOB_LABEL, job_name, priority_class, time_limits, trial_objects
from pulumi_gpu_operator.stack.verify.marks import NODES_ANNOTATION, RUN_LABEL
from pulumi_gpu_operator.stack.verify.nodes import BUSY, Candidate
from pulumi_gpu_operator.stack.verify.plan import KINDS, Plan, Trial, in_rounds, plan_for_rollout, plan_tests
from pulumi_gpu_operator.stack.verify.progress import Progress
from pulumi_gpu_operator.stack.verify.results import Acceptance, Outcome, Result, not_tested

from .connection import Connection
from .jobs import running_gpu_jobs

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0


def _ignore(line: str) -> None:
    pass


def run_tests(
    connection: Connection,
    config: Config,
    only: Collection[str] | None = None,
    report: Callable[[str], object] = _ignore,
) -> Acceptance:
    """Tests a sample of each pool, or else the nodes in `only`. `report` is told how far it has come."""
    return _carry_out(connection, config, plan_tests(config, _candidates(connection, only), only), report)


def run_on_changed_nodes(connection: Connection, config: Config, names: Collection[str]) -> Acceptance:
    """For a rollout, which keeps a node cordoned until it has passed."""
    return _carry_out(connection, config, plan_for_rollout(config, _candidates(connection, names), names), _ignore)


def _candidates(connection: Connection, among: Collection[str] | None) -> Iterator[Candidate]:
    busy = _busy_nodes(connection, among)
    if among is None:
        nodes: Iterable[Tree] = connection.list("v1", "Node")
    else:
        nodes = filter(None, (connection.get("v1", "Node", name) for name in set(among) if name))
    return (Candidate.of(node, is_busy=node["metadata"]["name"] in busy) for node in nodes)


def _carry_out(connection: Connection, config: Config, plan: Plan, report: Callable[[str], object]) -> Acceptance:
    results = list(plan.decided)
    if plan.trials:
        results += _Run(connection, config, report).results(plan.trials)
    results.sort(key=lambda result: (result.pool, result.nodes, KINDS.index(result.test.split()[0]), result.test))
    return Acceptance(tuple(results), tuple(plan.notes))


def _busy_nodes(connection: Connection, among: Collection[str] | None) -> set[str]:
    return {job.node for job in running_gpu_jobs(connection, among)}


class _Run:
    def __init__(self, connection: Connection, config: Config, report: Callable[[str], object]) -> None:
        self._connection, self._config, self._report = connection, config, report
        self._namespace: str = config["namespace"]
        self._id = secrets.token_hex(4)

    def results(self, trials: list[Trial]) -> list[Result]:
        results: list[Result] = []
        try:
            self._remove_leftovers({node for trial in trials for node in trial.nodes})
            for trials_at_once in in_rounds(trials):
                failed = {node for each in results if each.verdict.outcome is Outcome.FAILED for node in each.nodes}
                results += self._run_round(trials_at_once, failed)
        finally:
            # What this cannot delete, the cluster does when each Job's time is up.
            with suppress(ConfigError):
                self._clean_up()
        return results

    def _run_round(self, trials: list[Trial], failed_nodes: set[str]) -> list[Result]:
        # A job may have arrived since the last round.
        busy = _busy_nodes(self._connection, {node for trial in trials for node in trial.nodes})
        self._connection.apply(priority_class())
        results, running = [], {}
        for trial in trials:
            if not failed_nodes.isdisjoint(trial.nodes):
                results.append(trial.result(not_tested("an earlier test failed")))
            elif not busy.isdisjoint(trial.nodes):
                results.append(trial.result(not_tested(BUSY)))
            else:
                running[job_name(trial, self._id)] = self._start(trial)
        return results + self._follow(running)

    def _start(self, trial: Trial) -> Progress:
        job, *others = trial_objects(self._config, trial, self._id)
        made = self._connection.apply(job)
        owner = pick(job, ("apiVersion", "kind")) | pick(made["metadata"], ("name", "uid"))
        for item in others:
            item["metadata"]["ownerReferences"] = [owner]
            self._connection.apply(item)
        return Progress(trial, time_limits(self._config, trial), time.monotonic())

    def _follow(self, running: dict[str, Progress]) -> list[Result]:
        results, start, last_count = [], time.monotonic(), 0
        while running:
            if len(running) != last_count:
                last_count = len(running)
                self._report(f"Acceptance tests running: {last_count}.")
            time.sleep(min(max((time.monotonic() - start) / 10, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            pods = defaultdict(list)
            for pod in self._connection.list("v1", "Pod", self._namespace, labels=f"{RUN_LABEL}={self._id}"):
                pods[pod["metadata"]["labels"][JOB_LABEL]].append(pod)
            now = time.monotonic()
            for name, progress in list(running.items()):
                if verdict := progress.verdict(pods[name], now, self._log):
                    results.append(running.pop(name).trial.result(verdict))
                    self._delete_job(name)
        return results

    def _log(self, pod: Tree) -> str:
        try:
            return self._connection.log(pod)
        except ConfigError as error:
            return f"The log cannot be read. {error.findings[0].message}"

    def _jobs(self, labels: str) -> list[Tree]:
        return list(self._connection.list("batch/v1", "Job", self._namespace, labels=labels))

    def _delete_job(self, name: str) -> None:
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "namespace": self._namespace}}
        self._connection.delete(job)

    def _remove_leftovers(self, nodes: set[str]) -> None:
        """A killed run's Jobs may still hold these nodes' GPUs."""
        for job in self._jobs(RUN_LABEL):
            if not nodes.isdisjoint(get(job, ("metadata", "annotations", NODES_ANNOTATION), "").split(",")):
                self._delete_job(job["metadata"]["name"])

    def _clean_up(self) -> None:
        for job in self._jobs(f"{RUN_LABEL}={self._id}"):
            self._delete_job(job["metadata"]["name"])
        if not self._jobs(RUN_LABEL):
            self._connection.delete(priority_class())
