"""From a component's arguments to a checked configuration, now and again once its Outputs have resolved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, is_output
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.rules import REGISTRY
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, map_scalars, put, scalars_in
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

from .objects import DATA
from .pulumi_internals import await_output, is_secret


def tree_of(model: type[Model], args: Model | Mapping[str, Any] | None) -> Tree:
    """Validates arguments, given as the class or as a plain map, and returns them as nested maps."""
    if args is None or isinstance(args, Mapping):
        return model.from_tree(dict(args or {})).tree()
    if isinstance(args, Model) and issubclass(model, type(args)):
        return args.tree()
    message = f"The arguments must be a {model.__name__} or a map, and not a {type(args).__name__}."
    raise refusal(Finding("invalid-value", "error", (), message))


def configure(args: GpuOperatorArgs | Mapping[str, Any] | None) -> Config:
    """The effective configuration, with what is sensitive as Pulumi secrets."""
    given = tree_of(GpuOperatorArgs, args)
    for path in list(_sensitive_paths(given)):
        put(given, path, map_scalars(get(given, path), pulumi.Output.secret))
    if "chart" not in given:
        return resolve(given)
    # The readers are slow to import, and only a pulled chart needs them.
    from pulumi_gpu_operator.formats.read.helm.chart_release import release_of_chart

    return resolve(given, release=release_of_chart(given["chart"], given.get("version")))


def _sensitive_paths(given: Tree) -> Iterator[Path]:
    yield from (path for path, field, _ in fields_set_in(GpuOperatorArgs, given) if field.sensitive)
    objects = [(("extraObjects", i), item.get("kind")) for i, item in enumerate(given.get("extraObjects", []))]
    patches = [(("overrides", key), key.partition("/")[0]) for key in given.get("overrides", {})]
    for path, kind in objects + patches:
        if kind == "Secret":
            yield from ((*path, key) for key in DATA if get(given, (*path, key)))


@dataclass(frozen=True)
class Settled:
    """A configuration whose Outputs have resolved. Paths start with `given` or `values`."""

    config: Config
    """Secrets are in the clear, and what a preview does not know is UNKNOWN."""
    secret: tuple[Path, ...] = ()
    unknown: tuple[Path, ...] = ()

    def at(self, path: Path) -> Any:
        return get({"given": self.config.given, "values": self.config.values}, path)

    def replaced(self, changes: Mapping[Path, Any]) -> Config:
        """A copy of the configuration with other values at these paths."""
        both = copied({"given": self.config.given, "values": self.config.values})
        for path, value in changes.items():
            put(both, path, value)
        return replace(self.config, **both)


class Resolved(NamedTuple):
    """A tree with each Output replaced by its value, or by UNKNOWN, and the paths of those Outputs."""

    tree: Tree
    secret: tuple[Path, ...]
    """Known or not."""
    unknown: tuple[Path, ...]


async def resolve_outputs(tree: Tree) -> Resolved:
    """A tree that has no Output is returned itself, and not a copy."""
    outputs = {path: value for path, value in scalars_in(tree) if is_output(value)}
    resolved = copied(tree) if outputs else tree
    secret, unknown = [], []
    for path, output in outputs.items():
        value = await await_output(output)
        if value is pulumi.UNKNOWN:
            value = UNKNOWN
            unknown.append(path)
        if await is_secret(output):
            secret.append(path)
        put(resolved, path, value)
    return Resolved(resolved, tuple(secret), tuple(unknown))


async def settle(config: Config) -> Settled:
    """Waits for the configuration's Outputs. One that has none keeps its `Config`, which need not be checked again."""
    both = {"given": config.given, "values": config.values}
    resolved = await resolve_outputs(both)
    if resolved.tree is both:
        return Settled(config)
    known_secrets = tuple(path for path in resolved.secret if path not in resolved.unknown)
    return Settled(replace(config, **resolved.tree), known_secrets, resolved.unknown)


def enforce(name: str, findings: Iterable[Finding], seen: Iterable[Finding] = ()) -> list[Finding]:
    """Logs the warnings, except those already `seen`, and raises all errors at once. Returns the findings."""
    findings, logged = list(findings), set(seen)
    for finding in findings:
        if finding.severity == "warning" and finding not in logged:
            pulumi.log.warn(f"{name}: {finding}")
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise refusal(*errors)
    return findings


def check_settled(settled: Settled) -> list[Finding]:
    """Runs the rules on the resolved values. A finding that depends on a secret loses its details."""
    public = check(settled.replaced(dict.fromkeys(settled.secret, UNKNOWN)))
    if not settled.secret:
        return public
    return [finding if finding in public else _without_details(finding) for finding in check(settled.config)]


def _without_details(finding: Finding) -> Finding:
    rule = REGISTRY[finding.rule]
    return replace(finding, message=f"A secret value breaks this rule: {rule.summary}", fix=rule.fix)
