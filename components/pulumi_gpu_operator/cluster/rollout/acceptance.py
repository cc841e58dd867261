"""Runs the acceptance tests on each node that a rollout has changed, before the node is given back."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.status import own_config
from pulumi_gpu_operator.cluster.verify import run_on_changed_nodes
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.stack.rollout.facts import PASSED, Judgement, RolloutNode
from pulumi_gpu_operator.stack.verify.nodes import BUSY
from pulumi_gpu_operator.stack.verify.results import Acceptance, Outcome, Result
from pulumi_gpu_operator.stack.verify.stored import SETTINGS_NAME, with_stored_settings
from pulumi_gpu_operator.stack.verify.triggers import runs_in_updates

from .install import require_install

_TESTING = Judgement("pending", "its acceptance test is running")


class NodeTests:
    """Answers at once. The tests run in the background, in one batch at a time."""

    def __init__(self, connection: Connection, config: Config) -> None:
        self._connection, self._config = connection, config
        self._results: dict[Hashable, list[Result]] = {}
        self._waiting: dict[str, Hashable] = {}
        self._batch: dict[str, Hashable] = {}
        self._running: Future[Acceptance] | None = None

    def __call__(self, node: RolloutNode) -> Judgement:
        self._collect()
        # After a rollback the node is tested anew.
        attempt = (node.name, node.mark.change if node.mark else "", node.layout)
        if attempt in self._results:
            return self._judge(attempt)
        if self._running is None and node.name in self._waiting:
            # This node is asked about for the second time, so a whole pass has added to the batch.
            self._start()
        elif self._batch.get(node.name) != attempt:
            self._waiting[node.name] = attempt
        return _TESTING

    def _judge(self, attempt: Hashable) -> Judgement:
        for outcome in (Outcome.FAILED, Outcome.NOT_TESTED):
            for result in self._results[attempt]:
                if result.verdict.detail == BUSY:
                    del self._results[attempt]
                    return Judgement("pending", f"its acceptance test waits, since {BUSY}")
                if result.verdict.outcome is outcome:
                    return Judgement("failed", " ".join((str(result), *result.verdict.log)).rstrip("."))
        return PASSED

    def _start(self) -> None:
        self._batch, self._waiting = self._waiting, {}
        self._running = future = Future[Acceptance]()
        nodes = list(self._batch)

        def run() -> None:
            try:
                future.set_result(run_on_changed_nodes(self._connection, self._config, nodes))
            except Exception as error:
                future.set_exception(error)

        # A daemon, so that a rollout that has stopped does not wait for a long test.
        threading.Thread(target=run, daemon=True).start()

    def _collect(self) -> None:
        if self._running is None or not self._running.done():
            return
        finished, batch = self._running, self._batch
        self._running, self._batch = None, {}
        results = finished.result().results
        self._results |= {attempt: [] for attempt in batch.values()}
        for result in results:
            self._results[batch[result.nodes[0]]].append(result)


def _untested(node: RolloutNode) -> Judgement:
    return PASSED


def _not_passed_yet(node: RolloutNode) -> Judgement:
    return Judgement("failed" if node.phase == "failed" else "pending", "it has not passed its acceptance test")


def acceptance_for(connection: Connection, config: Config) -> Callable[[RolloutNode], Judgement]:
    return NodeTests(connection, config) if runs_in_updates(config) else _untested


def stored_acceptance(connection: Connection) -> Callable[[RolloutNode], Judgement]:
    """The tests that the stack has left in the cluster, if any."""
    stored = _stored_settings(connection)
    if stored is None or (config := own_config(connection, {})) is None:
        return _untested
    try:
        return NodeTests(connection, with_stored_settings(config, stored))
    except (LookupError, TypeError, ValueError):
        message = f"The ConfigMap {SETTINGS_NAME} is not one that this version wrote."
        raise refusal(Finding("rollout-unreadable", "error", (), message, "Run `pulumi up --refresh`.")) from None


def observed_acceptance(connection: Connection) -> Callable[[RolloutNode], Judgement]:
    """For a look that changes nothing, and so runs no test."""
    return _not_passed_yet if _stored_settings(connection) else _untested


def _stored_settings(connection: Connection) -> Tree | None:
    return connection.get("v1", "ConfigMap", SETTINGS_NAME, require_install(connection).namespace)
