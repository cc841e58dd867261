"""Lets the library load while the engine starts its providers. Nothing here changes what a program does."""

import gc
from functools import cache
from importlib import import_module

import pulumi

from .pulumi_internals import mocked, send_earlier_resources

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_USED_BY_HOOKS = ("cluster.session", "cluster.readiness", "cluster.rollout.controls")


@cache
def prepare_program() -> None:
    """Runs before the library's first class is imported. No component exists yet, so the program may wait here."""
    if pulumi.runtime.get_root_resource() and not mocked():
        collect_garbage_rarely()
        send_earlier_resources()


@cache
def prepare_first_component() -> None:
    """Sends what the program has declared since then, the gates' provider among it, before the rules run."""
    send_earlier_resources()


def collect_garbage_rarely() -> None:
    """Nearly all that a program makes lives to its end, so frequent collections find nothing."""
    threshold = gc.get_threshold()[0]
    if 0 < threshold < _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def import_for_hooks() -> None:
    """A component now waits for its providers anyway. Later, every step would wait for these imports."""
    if not pulumi.runtime.is_dry_run() and not mocked():
        for module in _USED_BY_HOOKS:
            import_module(f"pulumi_gpu_operator.{module}")
