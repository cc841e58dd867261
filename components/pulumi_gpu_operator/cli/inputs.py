"""The options that all commands share, and the way from files to a configuration."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import click

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, put, without_empty
from pulumi_gpu_operator.formats.read import Flags, Reading, documents, read_files, read_install
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.source import Source, bare
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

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
_DECLARABLE = ("cluster", "checks", "platform", "pools", "infrastructure")
_READING_OPTIONS = (
    click.option("--set", "sets", metavar="NAME=VALUE", multiple=True, help="Set a value, as with Helm. Repeats."),
    click.option("--set-string", "strings", metavar="NAME=VALUE", multiple=True, help="The same, always as text."),
    click.option("--install", metavar="NAME", help="The install to read, where a file has several."),
    click.option(
        "--facts",
        "facts_file",
        metavar="FILE",
        help=f"What Helm values and manifests cannot hold, waivers included, under the keys {', '.join(_DECLARABLE)}.",
    ),
)
_HOW_TO_READ = "howToRead"


@dataclass(frozen=True)
class _HowToRead:
    """The options that are no settings. They travel to `load` in `facts`, under a key of their own."""

    flags: Flags = field(default_factory=Flags)
    declared: Source = field(default_factory=lambda: Source({}))


def fact_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and passes them on as `facts`, a GpuOperatorArgs tree for `load`."""

    @wraps(command)
    def with_facts(
        sets: Sequence[str], strings: Sequence[str], install: str | None, facts_file: str | None, **keywords: Any
    ) -> Any:
        facts = _facts({option: keywords.pop(_keyword(option)) for option in _OPTIONS})
        read_once(facts_file, *keywords.get("files", ()), keywords.get("old"), keywords.get("new"))
        declared = read_facts(facts_file) if facts_file else Source({})
        return command(facts={**facts, _HOW_TO_READ: _HowToRead(Flags(sets, strings, install), declared)}, **keywords)

    for add_option in reversed(_READING_OPTIONS):
        add_option(with_facts)
    for option, (path, metavar, text) in reversed(_OPTIONS.items()):
        repeats = path[0] == "pools" or option == "--pull-secret"
        kind = click.IntRange(min=0) if option == "--nodes" else str
        click.option(option, _keyword(option), metavar=metavar, help=text, multiple=repeats, type=kind)(with_facts)
    return with_facts


def read_facts(file: str) -> Source:
    source, *others = documents.load(file) or [Source({}, file)]
    if others or not isinstance(source.tree, dict) or source.tree.keys() - _DECLARABLE:
        raise source.unreadable(f"Must be one map, with no other keys than {', '.join(_DECLARABLE)}.")
    try:
        GpuOperatorArgs.from_tree(bare(source.tree))
    except ConfigError as error:
        raise refusal(*(source.at(finding.at).place(finding) for finding in error.findings)) from None
    return source


def choosing(facts: Tree, install: str) -> Tree:
    """The same options with --install."""
    how = facts[_HOW_TO_READ]
    return {**facts, _HOW_TO_READ: replace(how, flags=replace(how.flags, install=install))}


def _keyword(option: str) -> str:
    return "fact" + option[1:].replace("-", "_")


def _facts(given: dict[str, Any]) -> Tree:
    facts: Tree = {}
    for option, value in given.items():
        path = _OPTIONS[option][0]
        if path[0] != "pools" and value not in (None, ()):
            put(facts, path, list(value) if isinstance(value, tuple) else value)
    return {**facts, **without_empty({"pools": _pools(given)})}


def _pools(given: dict[str, Any]) -> list[Tree]:
    """One pool for each repetition of the options. An option that is given once applies to all."""
    columns = {option: given[option] for option in ("--node-os", "--kernel", "--gpu", "--nodes") if given[option]}
    count = max(map(len, columns.values()), default=1 if given["--taint"] else 0)
    for option, values in columns.items():
        if len(values) not in (1, count):
            message = f"The options describe {count} groups of nodes: give {option} once, or {count} times."
            raise click.UsageError(message)
    if len(given["--nodes"]) == 1:
        each, remainder = divmod(given["--nodes"][0], count)
        columns["--nodes"] = [each + 1 if index < remainder else each for index in range(count)]
    return [
        {
            "name": f"gpu-{index + 1}" if count > 1 else "gpu",
            **{str(_OPTIONS[option][0][-1]): values[index % len(values)] for option, values in columns.items()},
            **without_empty({"taints": list(given["--taint"])}),
        }
        for index in range(count)
    ]


@dataclass(frozen=True)
class Loaded:
    config: Config
    reading: Reading
    facts: Tree
    declared: Source = field(default_factory=lambda: Source({}))
    """The file of --facts."""

    def check(self, packs: Iterable[str] | None = None) -> list[Finding]:
        """What reading and the rules find, each where the user wrote it, the gravest first."""
        from pulumi_gpu_operator.stack import rules

        found = [*self.reading.findings_for(self.config), *map(self.locate, rules.check(self.config, packs))]
        found = list(map(self._in_facts_file, found))
        if self.reading.release_is_assumed:
            message = f"No release is named, so {self.config.release.version} is assumed."
            found.append(Finding(ASSUMED_RELEASE, "info", (), message, "Name the one in use, or pass --release."))
        return rules.graded(found, self.config.values.get("checks", {}))

    def locate(self, finding: Finding) -> Finding:
        return _as_option(self.reading.locate(finding), self.facts)

    def _in_facts_file(self, finding: Finding) -> Finding:
        if finding.at and finding.at[0] in self.declared.tree and finding.at[0] not in self.facts:
            return self.declared.at(finding.at).place(replace(finding, input_path=None))
        if self.config.origin != "model" and finding.fix.startswith("Declare `cluster."):
            return replace(finding, fix="Declare it in a file given to --facts.")
        return finding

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
        paths = sorted(self.reading.secrets, key=str)
        if paths:
            raise refusal(*(self.locate(Finding("unknown-value", "error", at, message, fix)) for at in paths))


def read_once(*files: str | None) -> None:
    """Standard input would be empty the second time, which reads as the defaults."""
    if files.count("-") > 1:
        raise click.UsageError("Only one file can be standard input.")


def load(files: Sequence[str], facts: Tree, derive: bool = True, any_release: bool = False) -> Loaded:
    """With `derive` off, platform and pools are only facts to judge by, unless the input is the model itself.

    Only with `any_release` is a release read that is neither shipped nor added. A finding then says so.
    """
    how = facts.get(_HOW_TO_READ, _HowToRead())
    if not (files or how.flags.set or how.flags.set_string):
        raise click.UsageError("Give a FILE, or --set.")
    return _load(lambda options: read_files(files, options, how.flags), facts, derive, any_release)


def load_install(install: Install, facts: Tree, derive: bool = False, any_release: bool = False) -> Loaded:
    """As `load`, for an install that was found in a repository."""
    return _load(lambda options: read_install(install, options), facts, derive, any_release)


def _load(read: Callable[[Tree], Reading], facts: Tree, derive: bool, any_release: bool) -> Loaded:
    options = dict(facts)
    declared = options.pop(_HOW_TO_READ, _HowToRead()).declared
    try:
        reading = read(bare(declared.tree) | options)
        if not any_release:
            reading.refuse_stand_in()
        return Loaded(_resolved(reading, derive or reading.origin == "model"), reading, options, declared)
    except ConfigError as error:
        error.findings = [_as_option(finding, options) for finding in error.findings]
        raise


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
