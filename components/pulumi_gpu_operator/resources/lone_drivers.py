"""The NvidiaDrivers that have joined an operator. It waits for them, and guards their removal."""

from collections.abc import Iterator
from typing import NamedTuple

import pulumi

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree

from .guard import Guard


class LoneDriver(NamedTuple):
    manifest: Tree
    resource: pulumi.Resource
    guard: Guard


class LoneDrivers:
    """Grows until the operator reads it, which is when the program first waits: as a rule, at its end."""

    def __init__(self) -> None:
        self._joined: list[LoneDriver] = []
        self._was_read = False

    def __iter__(self) -> Iterator[LoneDriver]:
        self._was_read = True
        return iter(self._joined)

    def require_open(self) -> None:
        if self._was_read:
            message = "The operator was registered while the program waited, and can take no more NvidiaDrivers."
            fix = "Make the driver outside `apply`, with no blocking `get_...` call between it and its operator."
            raise refusal(Finding("invalid-value", "error", ("operator",), message, fix))

    def add(self, driver: LoneDriver) -> None:
        self._joined.append(driver)
