"""The dynamic providers of a component's anchor and gate, which `gate.py` registers.

Every stack's state names this module and these two classes, and `pulumi destroy` loads them without the program.
So they cannot move, and must read the properties that any release wrote. Every preview loads the module: keep it light.
"""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from pulumi.dynamic import CheckResult, ConfigureRequest, CreateResult, DiffResult, ResourceProvider, UpdateResult

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree

OWN_OUTPUTS = ("home", "reached")
"""The outputs that are not copies of inputs."""

# One process serves all the anchors and gates of one Pulumi command, so this lasts exactly that long.
_planned_layouts: dict[str, Any] = {}
"""By the component's URN, the layout that the running program asks for."""


class AnchorProvider(ResourceProvider):
    """Created before a component's other resources, and so deleted after them."""

    serialize_as_secret_always = False

    def configure(self, _: ConfigureRequest) -> None:
        """Runs only in the dynamic providers' own process, for whose exit the engine waits."""
        gc.freeze()

    def check(self, _olds: Tree, news: Tree) -> CheckResult:
        _planned_layouts[news["owner"]] = news["layout"]
        return CheckResult(news, [])

    def diff(self, _id: str, olds: Tree, news: Tree) -> DiffResult:
        return DiffResult(changes=_differ(olds, news))

    def create(self, props: Tree) -> CreateResult:
        created = CreateResult("anchor", self.update("", {}, props).outs)
        # The gate will need the Kubernetes client, and this process is idle until then.
        threading.Thread(target=import_module, args=["pulumi_gpu_operator.cluster.session"]).start()
        return created

    def update(self, _id: str, _olds: Tree, news: Tree) -> UpdateResult:
        with _steps() as steps:
            return UpdateResult(steps.anchor_written(news))

    def delete(self, _id: str, props: Tree) -> None:
        with _steps() as steps:
            steps.anchor_deleted(props)


class GateProvider(ResourceProvider):
    """Created after a component's other resources, and so deleted before them. Its deletion is what refuses."""

    serialize_as_secret_always = False

    def diff(self, _id: str, olds: Tree, news: Tree) -> DiffResult:
        # A replacement that the settings cause has passed the guard. Any other, as by `--replace`, must pass the gate.
        from_settings = _planned_layouts.get(olds["owner"], olds["layout"]) != olds["layout"]
        if _watched_is_replaced(olds, news) and not from_settings:
            return DiffResult(changes=True, replaces=["ids"], delete_before_replace=True)
        return DiffResult(changes=_differ(olds, news))

    def create(self, props: Tree) -> CreateResult:
        return CreateResult("gate", self.update("", {}, props).outs)

    def update(self, _id: str, olds: Tree, news: Tree) -> UpdateResult:
        with _steps() as steps:
            return UpdateResult(steps.gate_written(olds, news))

    def delete(self, _id: str, props: Tree) -> None:
        with _steps() as steps:
            steps.gate_deleted(props)


def _differ(olds: Tree, news: Tree) -> bool:
    # The pickled provider differs between versions of Python.
    return any(olds.get(key) != news.get(key) for key in {*olds, *news} - {"__provider", *OWN_OUTPUTS})


def _watched_is_replaced(olds: Tree, news: Tree) -> bool:
    # Before it deletes a resource to replace it, the engine asks for a diff with all that came from it unknown.
    deleted_first = not isinstance(news["watches"], str)
    created_first = isinstance(news["ids"], str) and news["ids"] != olds["ids"]
    return deleted_first or created_first


@contextmanager
def _steps() -> Iterator[Any]:
    from pulumi_gpu_operator.cluster.removal import Refused

    from . import gate_steps

    try:
        yield gate_steps
    except (Refused, ConfigError) as error:
        # Pulumi prints a provider's exception as Python formats it. This leaves only the class's name and the message.
        sys.tracebacklimit = 0
        raise RuntimeError(str(error)) from None
