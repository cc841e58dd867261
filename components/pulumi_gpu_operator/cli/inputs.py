"""The options that all commands share, and the way from files to a configuration."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import click

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, put, without_empty
from pulumi_gpu_operator.formats.read import Reading, read_files

from .output import ASSUMED_RELEASE

# Each option with its place in the model, where 0 stands for every pool.
_OPTIONS: dict[str, tuple[Path, str, str]] = {
    "--release": (("version",), "VERSION", "The operator's release. The default is the file's own, or the newest."),
    "--chart": (("chart",), "PATH", "A chart that you pulled, in the place of a release. Needs helm."),
    "--namespace": (("namespace",), "NAME", "The operator's namespace."),
    "--platform": (("platform",), "NAME", "The Kubernetes distribution, such as rke2, openshift or oke."),
    "--node-os": (("pools", 0, "os"), "OS", "The GPU nodes' OS, such as ubuntu24.04. Repeat for each group of nodes."),
    "--kernel": (("pools", 0, "kernel"), "RELEASE", "Their kernel, as `uname -r` prints it. Repeats."),
    "--gpu": (("pools", 0, "gpu"), "MODEL", "Their GPU, such as L4 or A100-40GB. Repeats."),
    "--nodes": (("pools", 0, "nodes"), "COUNT", "How many there are: in all, or repeated for each group."),
    "--taint": (("pools", 0, "taints"), "KEY=VALUE:EFFECT", "A taint on all of them. Repeats."),
    "--mirror": (("mirror", "registry"), "REGISTRY", "Move every image to this registry."),
    "--pull-secret": (("mirror", "pullSecrets"), "NAME", "A Secret that every pod pulls with. Repeats."),
}


def fact_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and passes them on as `facts`, a GpuOperatorArgs tree."""

    @wraps(command)
    def with_facts(*arguments: Any, **keywords: Any) -> Any:
        given = {option: keywords.pop(_keyword(option)) for option in _OPTIONS}
        return command(*arguments, facts=_facts(given), **keywords)

    for option, (path, metavar, text) in reversed(_OPTIONS.items()):
        repeats = path[0] == "pools" or option == "--pull-secret"
        kind = click.IntRange(min=0) if option == "--nodes" else str
        click.option(option, _keyword(option), metavar=metavar, help=text, multiple=repeats, type=kind)(with_facts)
    return with_facts


def _keyword(option: str) -> str:
    return "fact" + option[1:].replace("-", "_")


def _facts(given: dict[str, Any]) -> Tree:
    facts: Tree = {}
    for option, value in given.items():
        if (path := _OPTIONS[option][0])[0] != "pools" and value not in (None, ()):
            put(facts, path, list(value) if isinstance(value, tuple) else value)
    columns = {option: given[option] for option in ("--node-os", "--kernel", "--gpu", "--nodes") if given[option]}
    count = max(map(len, columns.values()), default=int(bool(given["--taint"])))
    if uneven := next((option for option, values in columns.items() if len(values) not in (1, count)), None):
        raise click.UsageError(f"The options describe {count} groups of nodes: give {uneven} once, or {count} times.")
    if len(total := columns.get("--nodes", ())) == 1:
        columns["--nodes"] = [(total[0] + count - 1 - index) // count for index in range(count)]
    pools = [
        {
            "name": f"gpu-{index + 1}" if count > 1 else "gpu",
            **{_OPTIONS[option][0][-1]: values[index % len(values)] for option, values in columns.items()},
            **without_empty({"taints": list(given["--taint"])}),
        }
        for index in range(count)
    ]
    return {**facts, **without_empty({"pools": pools})}


@dataclass(frozen=True)
class Loaded:
    config: Config
    reading: Reading
    facts: Tree

    def check(self, packs: Iterable[str] | None = None) -> list[Finding]:
        """What reading and the rules find, each where the user wrote it, the gravest first."""
        from pulumi_gpu_operator.stack import rules

        found = [*self.reading.findings_for(self.config), *map(self.locate, rules.check(self.config, packs))]
        if self.reading.release_is_assumed:
            message = f"No release is named, so {self.config.release.version} is assumed."
            found.append(Finding(ASSUMED_RELEASE, "info", (), message, "Name the one in use, or pass --release."))
        return rules.graded(found, self.config.values.get("checks", {}))

    def locate(self, finding: Finding) -> Finding:
        return _as_option(self.reading.locate(finding), self.facts)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Gives a refusal the file and line of its cause."""
        try:
            yield
        except ConfigError as error:
            raise refusal(*map(self.locate, error.findings)) from None

    def refuse_secrets(self) -> None:
        """For a command that would have to print a value that a stack file has encrypted."""
        message = "Is encrypted, and the result would have to hold it."
        fix = "Use `pulumi preview`, which can decrypt it, or lay a file with a stand-in over this one."
        if found := [
            Finding("unknown-value", "error", at, message, fix) for at in sorted(self.reading.secrets, key=str)
        ]:
            raise refusal(*map(self.locate, found))


def read_once(*files: str | None) -> None:
    """Standard input would be empty the second time, which reads as the defaults."""
    if files.count("-") > 1:
        raise click.UsageError("Only one file can be standard input.")


def load(files: Sequence[str], facts: Tree, derive: bool = True, any_release: bool = False) -> Loaded:
    """With `derive` off, platform and pools are only facts to judge by, unless the input is the model itself.

    Only with `any_release` is a release read that is neither shipped nor added. A finding then says so.
    """
    try:
        reading = read_files(files, facts)
        if not any_release:
            reading.refuse_stand_in()
        return Loaded(_resolved(reading, derive or reading.origin == "model"), reading, facts)
    except ConfigError as error:
        raise refusal(*(_as_option(finding, facts) for finding in error.findings)) from None


def _resolved(reading: Reading, derive: bool) -> Config:
    """A wrong entry of `unset` or `overrides`, which a component refuses, is a finding here and is left out."""
    config = None
    try:
        config = reading.resolve(derive)
        if reading.origin == "model" and config["overrides"] and config["okeAddons"] is None:
            from pulumi_gpu_operator.stack.render import parts

            parts(config)
    except ConfigError as error:
        wrong = {finding.at[:2] for finding in error.findings if finding.at[:1] in (("unset",), ("overrides",))}
        if wrong:
            reading.add(error.findings)
            # From the last, so that no index shifts.
            for key, entry in sorted(wrong, reverse=True):
                del reading.tree[str(key)][entry]
            return _resolved(reading, derive)
        if config is None:
            raise
    return config


def _as_option(finding: Finding, facts: Tree) -> Finding:
    """A finding about what an option gave names the option."""
    at = tuple(0 if isinstance(step, int) else step for step in finding.at)
    option = next((option for option, (path, *_) in _OPTIONS.items() if at[: len(path)] == path), None)
    return replace(finding, input_path=option) if option and not finding.file and at[0] in facts else finding
