"""Taints, and whether tolerations match them, as the scheduler decides it."""

from collections.abc import Iterable
from typing import NamedTuple

from pulumi_gpu_operator.core.tree import Tree


class NodeTaint(NamedTuple):
    key: str
    value: str
    effect: str

    @classmethod
    def parse(cls, text: str) -> "NodeTaint":
        """From `key=value:Effect` or `key:Effect`."""
        pair, _, effect = text.rpartition(":")
        key, _, value = pair.partition("=")
        return cls(key, value, effect)

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"

    def tolerated_by(self, tolerations: Iterable[Tree]) -> bool:
        return any(
            (toleration.get("key") or self.key) == self.key
            and (toleration.get("effect") or self.effect) == self.effect
            and (toleration.get("operator") == "Exists" or toleration.get("value", "") == self.value)
            for toleration in tolerations
        )


def untolerated(taints: Iterable[str], tolerations: list[Tree] | None) -> list[NodeTaint]:
    """The taints that keep a pod with those tolerations off a node. PreferNoSchedule never does."""
    parsed = map(NodeTaint.parse, taints)
    return [t for t in parsed if t.effect != "PreferNoSchedule" and not t.tolerated_by(tolerations or [])]
