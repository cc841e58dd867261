"""Gives each value the type of its field, and sets aside what the model cannot take."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BeforeValidator

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.errors import suggestion
from pulumi_gpu_operator.core.model.fields import SENSITIVE_TEXT, Shape, field_named, fields, shape_at
from pulumi_gpu_operator.core.model.lenient import validate_leniently
from pulumi_gpu_operator.core.model.scalars import Syntax
from pulumi_gpu_operator.core.tree import Path, Tree, map_scalars
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .reading import MAX_FINDINGS, Reading, too_many
from .source import Scalar, bare

SECURE: Any = object()
"""Stands for a value that a stack file has encrypted."""

_DROPPED: Any = object()
_PLACEHOLDER = re.compile(r"\$\{[A-Za-z_][^{}]{0,200}\}")
# Prometheus, a shell or a package manager expands these itself.
_EXPANDED_LATER = {"replacement", "args", "repoConfig", "extraObjects", "overrides"}
_FALSE = "false|no|off|[fn0]"
_QUOTABLE = {"boolean": f"true|yes|on|[ty1]|{_FALSE}", "integer": r"-?\d+"}
_RENDERED = {*fields(ClusterPolicySpec), "draDriver", "nfd"}


@dataclass
class Conformer:
    """Converts input to the model's types, and collects what did not fit for the caller to report."""

    reading: Reading
    python_names: bool = False
    """Whether snake_case names are accepted too."""
    unknown_keys: list[tuple[Path, Any]] = field(default_factory=list)
    """Keys that are no field."""
    nulls: list[Path] = field(default_factory=list)
    unquoted: list[tuple[Path, Scalar]] = field(default_factory=list)
    """Numbers and booleans that were taken as text."""
    quoted: list[tuple[Path, str]] = field(default_factory=list)
    """Text that is taken as a number or a boolean."""
    numeric_switches: list[Path] = field(default_factory=list)
    """A 0 or a 1 that is taken as a boolean."""
    fractions: list[tuple[Path, Scalar]] = field(default_factory=list)
    """Such as `cpu: 0.5`, which Kubernetes' own types take and a custom resource does not."""

    def settings(self, model: type[Model], tree: Any, at: Path = ()) -> Tree:
        result = self._value(tree, Shape("object", model), at)
        if len(self.unknown_keys) > MAX_FINDINGS:
            raise too_many(
                self.reading.locate(Finding("", "error", self.unknown_keys[0][0], "There is no such field."))
            )
        return result if isinstance(result, dict) else {}

    def report_unknown_keys(self) -> None:
        """For input in the model's own form, where every unknown key is an error."""
        for path, _ in self.unknown_keys:
            parent = shape_at(GpuOperatorArgs, path[:-1])
            fix = suggestion(parent.model, str(path[-1])[:80], GpuOperatorArgs) if parent and parent.model else ""
            self.reading.report("unknown-field", "error", path, "There is no such field.", fix)

    def _value(self, value: Any, shape: Shape, at: Path) -> Any:
        if value is UNKNOWN or value is SECURE:
            return self._not_known(value, shape, at)
        if shape.kind == "union":
            shape = choice_for(shape, value)
        if isinstance(value, dict):
            if shorthand := shape.find_metadata(BeforeValidator):
                # The model reports what it cannot expand.
                with suppress(ValueError):
                    value = shorthand.func(value)  # type: ignore[call-arg]
            return self._map(value, shape, at)
        if isinstance(value, list):
            inner = shape.inner[0] if shape.kind == "list" else Shape("any")
            items = [self._value(item, inner, (*at, index)) for index, item in enumerate(value)]
            if any(item is _DROPPED for item in items):
                self.reading.unknown.add(at)
                return _DROPPED
            return items
        if isinstance(value, str):
            return self._text(str(value), shape, at)
        return self._scalar(as_scalar(value), shape, at) if isinstance(value, Scalar | int | float) else value

    def _map(self, tree: Tree, shape: Shape, at: Path) -> Tree:
        result = {}
        for key, value in tree.items():
            inner = shape.inner[0] if shape.kind == "map" else Shape("any")
            if shape.model:
                found = field_named(shape.model, key) if self.python_names else fields(shape.model).get(key)
                if found is None:
                    self.unknown_keys.append(((*at, key), value))
                    continue
                if found.alias != key and (source := self.reading.source_of((*at, key))):
                    self.reading.sources[(*at, found.alias)] = [source]
                key, inner = found.alias, found.shape
            if value is None and inner.kind != "any":
                self.nulls.append((*at, key))
                continue
            converted = self._value(value, inner, (*at, key))
            if converted is not _DROPPED:
                result[key] = converted
        return result

    def _scalar(self, scalar: Scalar, shape: Shape, at: Path) -> Any:
        if shape.kind == "string":
            self.unquoted.append((at, scalar))
            return scalar.text
        if shape.kind == "boolean" and not isinstance(scalar.value, bool) and scalar.value in (0, 1):
            self.numeric_switches.append(at)
        if shape.kind == "int-or-string" and isinstance(scalar.value, float) and not scalar.value.is_integer():
            self.fractions.append((at, scalar))
        # A boolean is a number to Python alone.
        is_number = shape.kind in ("integer", "number", "int-or-string")
        return scalar.text if is_number and isinstance(scalar.value, bool) else scalar.value

    def _text(self, text: str, shape: Shape, at: Path) -> Any:
        if shape.kind in _QUOTABLE and re.fullmatch(_QUOTABLE[shape.kind], text.lower()):
            self.quoted.append((at, text))
        if "${" not in text or not _PLACEHOLDER.search(text) or _EXPANDED_LATER.intersection(at):
            return text
        message = "Holds a ${...} placeholder that has not been expanded, so it is not checked."
        self.reading.report("unknown-value", "warning", at, message, "Expand it first, as with envsubst.")
        self.reading.unknown.add(at)
        self.reading.stand_ins.add(text)
        return text if shape.kind in ("string", "int-or-string", "any") else _DROPPED

    def _not_known(self, value: Any, shape: Shape, at: Path) -> Any:
        self.reading.unknown.update([at] if at else [(key,) for key in _RENDERED])
        if value is SECURE:
            self.reading.secrets.add(at)
            self.reading.report("unknown-value", "info", at, "Is encrypted, so it is not checked.")
        syntax = shape.find_metadata(Syntax)
        if shape.kind == "any" or (syntax and not syntax.pattern):
            self.reading.stand_ins.add(SENSITIVE_TEXT)
            return SENSITIVE_TEXT
        return _DROPPED


def means_false(text: str) -> bool:
    return bool(re.fullmatch(_FALSE, text.lower()))


def as_scalar(value: Scalar | int | float) -> Scalar:
    """Pulumi hands whole numbers to a policy as floats."""
    if isinstance(value, Scalar):
        return value
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return Scalar(str(value).lower(), value)


def choice_for(shape: Shape, value: Any) -> Shape:
    if isinstance(value, dict):
        choices = [choice for choice in shape.inner if choice.model or choice.kind == "map"]
        return max(choices, key=lambda choice: _match_score(choice, value), default=Shape("any"))
    wanted = "any"
    if isinstance(value, list | str):
        wanted = "list" if isinstance(value, list) else "string"
    return next((choice for choice in shape.inner if choice.kind == wanted), Shape("any"))


def _match_score(choice: Shape, tree: Tree) -> int:
    """How well a map fits a choice: its tag counts for more than all its keys."""
    if not choice.model:
        return 0
    found = [(field_named(choice.model, key), bare(value)) for key, value in tree.items()]
    tags = sum(1 for known, value in found if known and isinstance(value, str) and known.shape.enum == (value,))
    return tags * len(tree) + sum(1 for known, _ in found if known)


def validated(reading: Reading, tree: Tree, model: type[Model] = GpuOperatorArgs, at: Path = ()) -> Tree:
    """What the model accepts of a tree. The rest is reported, unless its value is not known."""
    result = validate_leniently(model, tree, keep_under=fields(model) if at else _RENDERED)
    findings = (replace(finding, at=(*at, *finding.at), input_path=None) for finding in result.findings)
    reading.add(finding for finding in findings if finding.at not in reading.unknown)
    reading.unknown.update((*at, *path) for path in result.unknown)
    return result.tree


def without_secrets(tree: Any) -> Any:
    """With SECURE in the place of each `secure:` value of a stack file."""
    if isinstance(tree, dict):
        return SECURE if tree.keys() == {"secure"} else {key: without_secrets(value) for key, value in tree.items()}
    return [without_secrets(item) for item in tree] if isinstance(tree, list) else tree


def plain(tree: Any) -> Any:
    """For comparing input with settings: numbers as numbers, and None for what is not known."""
    return map_scalars(bare(tree), lambda value: None if value is UNKNOWN or value is SECURE else value)
