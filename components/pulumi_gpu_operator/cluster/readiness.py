"""Waits until a cluster's GPUs work. It writes only what a rollout does."""

import time
from collections.abc import Callable
from typing import Protocol

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal

from .connection import UNREACHABLE, Connection
from .judge import judge
from .report import Report
from .snapshot import take_snapshot

# How long an unconfirmed report must stay ready. The operator takes up to two seconds to act on a change.
_QUIET_SECONDS = 5.0
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_MOST_FINDINGS = 12


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


def wait_until_ready(
    connection: Connection,
    config: Config,
    timeout: float,
    progress: Callable[[str], object] = lambda _: None,
    clock: Clock = time,
    roll_out: Callable[[float], object] = lambda _: None,
) -> Report:
    """Returns the first report that is ready. Raises a ConfigError with the causes when none will come in time.

    `roll_out` gets the deadline before each check, since the operator may show a change only after some checks.
    """
    start = clock.monotonic()
    first_seen: dict[object, float] = {}
    last_line = ""
    while True:
        roll_out(start + timeout)
        before = clock.monotonic()
        report, findings = _check_once(connection, config)
        now = clock.monotonic()
        line = report.summary() if report else findings[0].message
        if line != last_line:
            progress(line)
            last_line = line
        limits = _time_limits(report) if report else {}
        first_seen = {state: first_seen.get(state, now) for state in limits}
        lasted = any(now - first_seen[state] >= limit for state, limit in limits.items())
        if report and report.ready:
            if lasted:
                return report
        elif lasted:
            raise _failure("This will not heal by itself.", findings)
        elif now - start >= timeout:
            raise _failure(f"Waited {timeout:g} seconds (`wait.timeoutSeconds`).", findings)
        # The pause grows with the wait. It is never shorter than the check took, to spare a large cluster's server.
        pause = max(min((now - start) / 10, _LONGEST_PAUSE), _SHORTEST_PAUSE, now - before)
        clock.sleep(min(pause, max(start + timeout - now, _SHORTEST_PAUSE)))


def _check_once(connection: Connection, config: Config) -> tuple[Report | None, list[Finding]]:
    try:
        report = judge(config, take_snapshot(connection, config))
    except ConfigError as error:
        if error.findings[0].rule != UNREACHABLE:
            raise
        return None, error.findings
    return report, report.findings


def _time_limits(report: Report) -> dict[object, float]:
    """The states that end the wait, each with the time for which it must last."""
    if report.ready:
        return {"ready": 0 if report.confirmed else _QUIET_SECONDS}
    return {
        (cause.id, cause.message, *cause.nodes[:1]): cause.give_up_after
        for cause in report.causes
        if cause.blocks and cause.give_up_after is not None
    }


def _failure(why: str, findings: list[Finding]) -> ConfigError:
    fix = "The next `pulumi up` waits again, and `gpuop status` shows the causes at any time."
    return refusal(Finding("not-ready", "error", (), f"The GPUs are not ready. {why}", fix), *findings[:_MOST_FINDINGS])
