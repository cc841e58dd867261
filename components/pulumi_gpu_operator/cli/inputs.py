"""The options that all commands share, and the way from files to a configuration."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, NamedTuple

import click

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, put, without_empty
from pulumi_gpu_operator.formats.read import Flags, Reading, documents, read_files, read_install
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.source import Source, bare
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.products import is_network_alone

from .output import ASSUMED_RELEASE


class _Option(NamedTuple):
    path: Path
    """Its place in the model, where the index 0 stands for every pool."""
    metavar: str
    description: str


_OPTIONS = {
    "--release": _Option(
        ("version",), "VERSION", "The operator's release. The default is the file's own, or the newest."
    ),
    "--network-release": _Option(("networkOperator", "version"), "VERSION", "The Network Operator's release."),
    "--chart": _Option(("chart",), "PATH", "Take the release from a chart that you pulled. Needs helm."),
    "--namespace": _Option(("namespace",), "NAME", "The operator's namespace."),
    "--platform": _Option(("platform",), "NAME", "The Kubernetes distribution, such as rke2, openshift or oke."),
    "--node-os": _Option(
        ("pools", 0, "os"), "OS", "The GPU nodes' OS, such as ubuntu24.04. Repeat for each group of nodes."
    ),
    "--kernel": _Option(
        ("pools", 0, "kernel"), "RELEASE", "The GPU nodes' kernel, as `uname -r` prints it. Repeat for each group."
    ),
    "--gpu": _Option(
        ("pools", 0, "gpu"), "MODEL", "The nodes' GPU model, such as L4 or A100-40GB. Repeat for each group."
    ),
    "--nodes": _Option(
        ("pools", 0, "nodes"), "COUNT", "The number of GPU nodes. Give the total, or repeat for each group."
    ),
    "--taint": _Option(("pools", 0, "taints"), "KEY=VALUE:EFFECT", "A taint that every GPU node has. Can be repeated."),
    "--mirror": _Option(("mirror", "registry"), "REGISTRY", "Pull every image from this registry."),
    "--pull-secret": _Option(("mirror", "pullSecrets"), "NAME", "An image pull Secret for every pod. Can be repeated."),
}
_FACT_KEYS = ("cluster", "checks", "platform", "pools", "infrastructure")
_READING_OPTIONS = (
    click.option(
        "--set", "sets", metavar="NAME=VALUE", multiple=True, help="Set a value, as with Helm. Can be repeated."
    ),
    click.option(
        "--set-string", "strings", metavar="NAME=VALUE", multiple=True, help="Like --set, but the value is always text."
    ),
    click.option("--install", metavar="NAME", help="The install to read, where a file has several."),
    click.option(
        "--facts",
        "facts_file",
        metavar="FILE",
        help=f"A YAML file of facts about the cluster, and waivers. Its keys are {', '.join(_FACT_KEYS)}.",
    ),
)
HOW_TO_READ = "howToRead"


@dataclass(frozen=True)
class _HowToRead:
    """The options that say how to read the files. They reach `load` inside `facts`, under the key HOW_TO_READ."""

    flags: Flags = field(default_factory=Flags)
    declared: Source = field(default_factory=lambda: Source({}))


def fact_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the shared options, and passes them on as `facts`, a GpuOperatorArgs tree for `load`."""

    @wraps(command)
    def with_facts(
        sets: Sequence[str], strings: Sequence[str], install: str | None, facts_file: str | None, **keywords: Any
    ) -> Any:
        facts = _facts({option: keywords.pop(_parameter_name(option)) for option in _OPTIONS})
        read_once(facts_file, *keywords.get("files", ()), keywords.get("old"), keywords.get("new"))
        declared = read_facts(facts_file) if facts_file else Source({})
        return command(facts={**facts, HOW_TO_READ: _HowToRead(Flags(sets, strings, install), declared)}, **keywords)

    for add_option in reversed(_READING_OPTIONS):
        add_option(with_facts)
    for option, (path, metavar, text) in reversed(_OPTIONS.items()):
        repeats = path[0] == "pools" or option == "--pull-secret"
        kind = click.IntRange(min=0) if option == "--nodes" else str
        parameter = _parameter_name(option)
        click.option(option, parameter, metavar=metavar, help=text, multiple=repeats, type=kind)(with_facts)
    return with_facts


def read_facts(file: str) -> Source:
    source, *others = documents.load(file) or [Source({}, file)]
    if others or not isinstance(source.tree, dict) or source.tree.keys() - _FACT_KEYS:
        raise source.unreadable(f"Must be one map, with no other keys than {', '.join(_FACT_KEYS)}.")
    try:
        GpuOperatorArgs.from_tree(bare(source.tree))
    except ConfigError as error:
        raise refusal(*(source.at(finding.at).place(finding) for finding in error.findings)) from None
    return source


def with_install(facts: Tree, install: str) -> Tree:
    """The same options, as if `--install` had been given too."""
    how = facts[HOW_TO_READ]
    return {**facts, HOW_TO_READ: replace(how, flags=how.flags._replace(install=install))}


def _parameter_name(option: str) -> str:
    return "fact" + option[1:].replace("-", "_")


def _facts(given: dict[str, Any]) -> Tree:
    facts: Tree = {}
    for option, value in given.items():
        path = _OPTIONS[option].path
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
    pools = []
    for index in range(count):
        pool: Tree = {"name": f"gpu-{index + 1}" if count > 1 else "gpu"}
        for option, values in columns.items():
            key = str(_OPTIONS[option].path[-1])
            pool[key] = values[0] if len(values) == 1 else values[index]
        if given["--taint"]:
            pool["taints"] = list(given["--taint"])
        pools.append(pool)
    return pools


@dataclass(frozen=True)
class Loaded:
    config: Config
    reading: Reading
    facts: Tree
    declared: Source = field(default_factory=lambda: Source({}))
    """The file of --facts."""

    @property
    def version(self) -> str:
        """The release of the operator that the input is mainly about."""
        if is_network_alone(self.config):
            return str(self.config.values["networkOperator"]["version"])
        return self.config.release.version

    @property
    def release_option(self) -> str:
        return "network-release" if is_network_alone(self.config) else "release"

    @property
    def leaves_network_release_open(self) -> bool:
        """Whether it has the Network Operator, and names no release of it."""
        if is_network_alone(self.config):
            return self.reading.release_is_assumed
        return "networkOperator" in self.config.values and not self.config.gave("networkOperator.version")

    def check(self, packs: Iterable[str] | None = None) -> list[Finding]:
        """The findings of the reader and of the rules, the gravest first, each with its file and line."""
        from pulumi_gpu_operator.stack import rules

        found = [*self.reading.findings_for(self.config), *map(self.locate, rules.check(self.config, packs))]
        found = list(map(self._in_facts_file, found))
        if self.reading.release_is_assumed:
            message = f"No release is named, so {self.version} is assumed."
            fix = f"Name the one in use, or pass --{self.release_option}."
            found.append(Finding(ASSUMED_RELEASE, "info", (), message, fix))
        return rules.graded(found, self.config.values.get("checks", {}))

    def locate(self, finding: Finding) -> Finding:
        return _as_option(self.reading.locate(finding), self.facts)

    def _in_facts_file(self, finding: Finding) -> Finding:
        if finding.at and finding.at[0] in self.declared.tree and finding.at[0] not in self.facts:
            return self.declared.at(finding.at).place(replace(finding, input_path=None))
        if self.config.origin != "model" and finding.fix.startswith("Declare `cluster."):
            return replace(finding, fix="Declare this fact under `cluster` in a file, and pass that file to --facts.")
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
        message = "This value is encrypted, and the output would have to contain it."
        fix = "Use `pulumi preview`, which can decrypt it, or add a second FILE that sets a placeholder here."
        paths = sorted(self.reading.secrets, key=str)
        if paths:
            raise refusal(*(self.locate(Finding("unknown-value", "error", at, message, fix)) for at in paths))


def read_once(*files: str | None) -> None:
    """Refuses a second `-`: standard input would then be empty, and pass for a file of defaults."""
    if files.count("-") > 1:
        raise click.UsageError("Only one file can be standard input.")


def load(files: Sequence[str], facts: Tree, derive: bool = True, any_release: bool = False) -> Loaded:
    """Reads the files as one configuration.

    With `derive`, the platform and the pools add settings such as tolerations; without it, only the rules read them.
    A file in the model's own form always derives. `any_release` makes an unknown release a finding, not a refusal.
    """
    how = facts.get(HOW_TO_READ, _HowToRead())
    if not (files or how.flags.set or how.flags.set_string):
        raise click.UsageError("Give a FILE, or --set.")
    return _load(lambda options: read_files(files, options, how.flags), facts, derive, any_release)


def load_install(install: Install, facts: Tree, derive: bool = False, any_release: bool = False) -> Loaded:
    """As `load`, for an install that was found in a repository."""
    return _load(lambda options: read_install(install, options), facts, derive, any_release)


def _load(read: Callable[[Tree], Reading], facts: Tree, derive: bool, any_release: bool) -> Loaded:
    options = dict(facts)
    declared = options.pop(HOW_TO_READ, _HowToRead()).declared
    try:
        reading = read(bare(declared.tree) | options)
        if not any_release:
            reading.refuse_stand_in()
        return Loaded(_resolved(reading, derive or reading.origin == "model"), reading, options, declared)
    except ConfigError as error:
        error.findings = [_as_option(finding, options) for finding in error.findings]
        raise


def _resolved(reading: Reading, derive: bool) -> Config:
    """Reports and skips each wrong entry of `unset` or `overrides`, so that the rest can still be checked."""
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
    """Points a finding at the command-line option that gave the value, if one did."""
    if finding.file or not finding.at or finding.at[0] not in facts:
        return finding
    at = tuple(0 if isinstance(step, int) else step for step in finding.at)
    for name, option in _OPTIONS.items():
        if at[: len(option.path)] == option.path:
            return replace(finding, input_path=name)
    return finding
