"""What came of the tests."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import Tree, without_empty


class Outcome(StrEnum):
    FAILED = "failed"
    NOT_TESTED = "not tested"
    MEASURED = "measured"
    """It ran and its sums were right, but there is no floor to judge its speed by."""
    PASSED = "passed"


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""
    log: tuple[str, ...] = ()
    """The lines that show what went wrong."""
    bandwidth: float | None = None


@dataclass(frozen=True)
class Result:
    pool: str
    nodes: tuple[str, ...]
    """One, or two for the test across nodes, or none where the whole pool could not be tested."""
    test: str
    verdict: Verdict

    @property
    def place(self) -> str:
        return "+".join(self.nodes) or f"pool {self.pool}"

    def __str__(self) -> str:
        return f"{self.test} on {self.place}: {self.verdict.outcome}: {self.verdict.detail}."

    def as_json(self) -> Tree:
        outcome, detail, log, bandwidth = self.verdict
        told = {"pool": self.pool, "nodes": list(self.nodes), "test": self.test, "outcome": outcome.value}
        return told | without_empty({"detail": detail, "log": list(log), "busBandwidthGBps": bandwidth})


@dataclass(frozen=True)
class Acceptance:
    """All the results of one run."""

    results: tuple[Result, ...]
    notes: tuple[str, ...] = ()
    """What was left out by design: the nodes beyond the sample, and tests that do not apply to a pool."""

    def having(self, outcome: Outcome) -> list[Result]:
        return [result for result in self.results if result.verdict.outcome is outcome]

    @property
    def outcome(self) -> Outcome:
        if self.having(Outcome.FAILED):
            return Outcome.FAILED
        if self.having(Outcome.NOT_TESTED) or not self.results:
            return Outcome.NOT_TESTED
        return Outcome.PASSED

    def summary(self) -> str:
        counts = Counter(result.verdict.outcome for result in self.results)
        told = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
        return f"Acceptance tests: {told or 'none ran'}."

    def as_json(self) -> Tree:
        results = [result.as_json() for result in self.results]
        return {"outcome": self.outcome.value, "results": results, "notes": list(self.notes)}


def not_tested(why: str, log: tuple[str, ...] = ()) -> Verdict:
    return Verdict(Outcome.NOT_TESTED, why, log)
