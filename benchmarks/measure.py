"""Times commands, and prints what they cost as Markdown."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from harness.stack import Stack

ROOT = Path(__file__).parents[1]
Item = TypeVar("Item")


@dataclass
class Series:
    """The runs of one command."""

    times: list[float] = field(default_factory=list)
    megabytes: float = 0

    @property
    def median(self) -> float:
        return statistics.median(self.times)

    @property
    def best(self) -> float:
        return min(self.times)

    def best_cell(self) -> str:
        return f"{self.best:.3f} s, {self.megabytes:.0f} MB"

    def __str__(self) -> str:
        digits = 3 if self.median < 1 else 2 if self.median < 10 else 1
        spread = f" ({self.best:.{digits}f} to {max(self.times):.{digits}f})" if len(self.times) > 1 else ""
        return f"{self.median:.{digits}f} s{spread}, {self.megabytes:.0f} MB"


@dataclass
class Bench:
    """What a group of measurements is given, and its results by name."""

    chart: Path
    values: Path
    seed: int
    repeats: int
    cpu: bool
    folder: Path
    results: dict[tuple[str, ...], Series] = field(default_factory=lambda: defaultdict(Series))

    def __getitem__(self, name: tuple[str, ...]) -> Series:
        return self.results[name]

    def interleaved(self, items: Collection[Item]) -> Iterator[Item]:
        """Each item once in every repeat, and each repeat starting one item later."""
        listed = list(items)
        for repeat in range(self.repeats):
            first = repeat % len(listed)
            yield from listed[first:] + listed[:first]

    def run(
        self,
        name: tuple[str, ...],
        *command: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str] = os.environ,
        exits: Collection[int] = (0,),
    ) -> str:
        """Records one run and returns its output. A command that fails ends its group."""
        report, label = self.folder / "cost", ", ".join(filter(None, name))
        timed = [sys.executable, "-I", "-S", Path(__file__).with_name("timed.py"), report, *command]
        with tempfile.TemporaryFile("w+") as log:
            done = subprocess.run(timed, cwd=cwd or self.folder, env=env, input=b"", stdout=log, stderr=log)
            log.seek(0)
            output = log.read()
        if done.returncode not in exits or "Traceback" in output:
            raise RuntimeError(f"{label} exited with {done.returncode}:\n{output[-4000:]}")
        seconds, cpu, megabytes = map(float, report.read_text().split())
        print(f"{label}: {seconds:.2f} s, {cpu:.2f} s of CPU", file=sys.stderr)
        self[name].times.append(cpu if self.cpu else seconds)
        self[name].megabytes = max(self[name].megabytes, megabytes)
        return output

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def pulumi(self, name: tuple[str, ...], stack: Stack, *arguments: str) -> str:
        return self.in_project(name, stack, "pulumi", "--non-interactive", *arguments)

    def in_project(self, name: tuple[str, ...], stack: Stack, *command: str) -> str:
        # The tests' harness tunes Go's garbage collector, which users do not.
        env = {key: value for key, value in stack.env.items() if key != "GOGC"}
        return self.run(name, *command, cwd=stack.folder, env=env)


def ratio(ours: float, peers: float) -> str:
    return f"{ours / peers:.2f}"


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)
