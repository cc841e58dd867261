"""Which rules apply, and how strictly."""

from typing import Annotated, Literal

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import PlainText, Syntax
from pulumi_gpu_operator.core.rules import Pack
from pulumi_gpu_operator.fleet.model.thresholds import Thresholds


class Waiver(Model):
    """Sets findings aside, with the reason on record."""

    rule: PlainText
    """The rule's id."""
    reason: Annotated[str, Syntax(r"(?s).*\S.*", "a reason, not empty")]
    """Why it does not apply here."""
    path: PlainText | None = None
    """Waive only the findings at or below this path."""


class Checks(Model):
    """The rules that judge this configuration. `baseline` always does."""

    packs: list[Pack] | None = None
    """More packs of rules to apply."""
    severities: dict[str, Literal["error", "warning", "info"]] | None = None
    """Another severity for a rule, by its id."""
    waivers: list[Waiver] | None = None
    """Findings to set aside."""
    thresholds: Thresholds | None = None
