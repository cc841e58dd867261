"""Updates a stack for each cluster, wave after wave, through Pulumi's Automation API."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from os import PathLike, fspath
from threading import Event
from typing import Literal


@dataclass(frozen=True)
class StackResult:
    stack: str
    status: Literal["succeeded", "failed", "not started"]
    output: str = ""
    """What Pulumi printed."""
    changes: Mapping[str, int] = field(default_factory=dict)
    """How many resources each operation, such as `create`, reached."""

    def __str__(self) -> str:
        if self.status != "succeeded":
            return f"{self.stack}: {self.status}"
        changes = ", ".join(f"{operation} {count}" for operation, count in sorted(self.changes.items()))
        return f"{self.stack}: succeeded ({changes or 'no change'})"


@dataclass(frozen=True)
class FleetResult:
    waves: list[list[StackResult]]

    @property
    def succeeded(self) -> bool:
        return all(result.status == "succeeded" for wave in self.waves for result in wave)

    def summary(self) -> str:
        lines = []
        for number, wave in enumerate(self.waves, start=1):
            lines += [f"Wave {number}", *(f"  {result}" for result in wave)]
        return "\n".join(lines)


def _print_output(result: StackResult) -> None:
    print(f"== {result}\n{result.output}", flush=True)


def run_in_waves(
    action: Literal["preview", "up"],
    waves: Iterable[Collection[str]],
    project: str | PathLike[str],
    *,
    at_once: int = 4,
    report: Callable[[StackResult], object] = _print_output,
) -> FleetResult:
    """Runs the named stacks of the Pulumi project in that folder, and creates those that do not exist.

    A wave starts when all stacks of the one before have succeeded. After a failure, the stacks that are under way
    finish and no other starts. `report` is called as each stack ends.
    """
    waves = list(waves)
    _check(action, waves)
    failed = Event()

    def run(stack: str) -> StackResult:
        if failed.is_set():
            return StackResult(stack, "not started")
        result = _run_stack(action, stack, fspath(project))
        if result.status == "failed":
            failed.set()
        return result

    results = []
    threads = ThreadPoolExecutor(at_once)
    try:
        for wave in waves:
            futures = [threads.submit(run, stack) for stack in wave]
            for future in as_completed(futures):
                if future.result().status != "not started":
                    report(future.result())
            results.append([future.result() for future in futures])
    finally:
        # After Ctrl-C, the stacks that wait for their turn must not start.
        threads.shutdown(cancel_futures=True)
    return FleetResult(results)


def _check(action: str, waves: list[Collection[str]]) -> None:
    if action not in ("preview", "up"):
        raise ValueError(f"The action must be 'preview' or 'up', and is {action!r}.")
    for number, wave in enumerate(waves, start=1):
        is_list = isinstance(wave, Collection) and not isinstance(wave, str)
        # Without a name, Pulumi would take the stack that is selected.
        if not is_list or not all(isinstance(stack, str) and stack for stack in wave):
            raise ValueError(f"Wave {number} must be a list of stack names, such as ['staging'].")
    counts = Counter(stack for wave in waves for stack in wave)
    if repeated := [stack for stack, count in counts.items() if count > 1]:
        raise ValueError(f"Each stack belongs in one wave, but these are named twice: {', '.join(repeated)}.")


def _run_stack(action: str, name: str, project: str) -> StackResult:
    # Slow to import, and no Pulumi program needs it.
    from pulumi import automation

    try:
        stack = automation.create_or_select_stack(name, work_dir=project)
        if action == "up":
            update = stack.up(show_secrets=False)
            output, counts = update.stdout, update.summary.resource_changes or {}
        else:
            preview = stack.preview(diff=True)
            output, counts = preview.stdout, preview.change_summary
    except automation.CommandError as error:
        return StackResult(name, "failed", str(error))
    changes = {automation.OpType(operation).value: count for operation, count in counts.items()}
    changes.pop(automation.OpType.SAME.value, None)
    return StackResult(name, "succeeded", output, changes)
