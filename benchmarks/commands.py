"""The `gpuop` commands that need no cluster."""

import sys
from pathlib import Path
from random import Random

from inputs import helm_values, written
from measure import Bench, ratio, table

ONE_MODEL = "import pydantic\nclass Model(pydantic.BaseModel):\n    name: str"
ON_FILES = ("check", "render", "images", "impact", "import", "plan")
FINDINGS = (0, 1)
"""The exit statuses of a command that did its work."""


def on_file(command: str, file: Path) -> list[str | Path]:
    releases: list[str | Path] = [file, "--old-release=v26.3.3", "--new-release=v26.7.0"]
    return ["gpuop", command, file, *(releases if command == "impact" else [])]


def commands(bench: Bench) -> None:
    large = written(bench.folder / "large.yaml", helm_values(Random(bench.seed), 200))
    alone = ("--help", "explain driver.upgradePolicy", "schema")
    calls: dict[tuple[str, str], list[str | Path]] = {(words, ""): ["gpuop", *words.split()] for words in alone}
    for size, file in (("", bench.values), ("large", large)):
        calls |= {(command, size): [*on_file(command, file), "--node-os=ubuntu24.04"] for command in ON_FILES}
    calls["floor", ""] = [sys.executable, "-c", ONE_MODEL]
    for name in bench.interleaved(calls):
        bench.run(name, *calls[name], exits=FINDINGS if name[0] in ON_FILES else [0])

    floor = bench["floor", ""]
    rows = [["Python with one pydantic model", floor.best_cell(), "1.00", ""]]
    for words in (*ON_FILES, *alone):
        usual = bench[words, ""]
        on_large = bench[words, "large"].best_cell() if words in ON_FILES else ""
        rows.append([f"`gpuop {words}`", usual.best_cell(), ratio(usual.best, floor.best), on_large])
    table("Commands", ["Command", f"Best of {bench.repeats}", "Ratio", "On large values"], rows)


def each(bench: Bench) -> None:
    random = Random(bench.seed)
    files = [written(bench.folder / f"cluster-{index}.yaml", helm_values(random)) for index in range(200)]
    loop = 'for file; do helm template gpu-operator "$0" --values "$file" >/dev/null || exit 2; done'
    calls: dict[str, list[str | Path]] = {
        "`gpuop check --each`": ["gpuop", "check", "--each", *files],
        "`helm template` on each": ["sh", "-c", loop, bench.chart, *files],
    }
    for name in bench.interleaved(calls):
        bench.run((name,), *calls[name], exits=FINDINGS)
    ours, helm = (bench[name,] for name in calls)
    table("200 values files", [*calls, "Ratio"], [[ours, helm, ratio(ours.median, helm.median)]])
