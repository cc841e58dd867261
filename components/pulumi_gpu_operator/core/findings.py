"""What is wrong with a configuration, and the exception that carries it."""

import difflib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

from .tree import Path, dotted

Severity: TypeAlias = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    at: Path
    """Where in the model."""
    message: str
    """What will go wrong. It never quotes a value that could be a secret."""
    fix: str = ""
    spelt: str | None = None
    """The path in the user's own input, where that is not the model's."""
    file: str | None = None
    line: int | None = None

    @property
    def path(self) -> str:
        return dotted(self.at) if self.spelt is None else self.spelt

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        head = ": ".join(part for part in (place, self.path, self.message) if part)
        return " ".join(part for part in (head, self.fix, f"[{self.rule}]") if part)


class ConfigError(Exception):
    """A configuration that cannot work. Make one with `refusal`."""

    # Not a ValueError: Pulumi wraps those in a traceback when they come out of an Output.

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__("\n".join(map(str, self.findings)))


def refusal(*findings: Finding, also: tuple[type, ...] = ()) -> ConfigError:
    """A ConfigError that Pulumi, where it is running, prints without a traceback."""
    pulumi = sys.modules.get("pulumi")
    return _error_class(*also, *([pulumi.RunError] if pulumi else []))(findings)


@cache
def _error_class(*bases: type) -> type[ConfigError]:
    return type("ConfigError", (ConfigError, *bases), {})


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The name that a misspelling most likely stands for."""
    folded = {candidate.lower(): candidate for candidate in names}
    matches = difflib.get_close_matches(name.lower(), folded, n=1, cutoff=0.6)
    return folded[matches[0]] if matches else None
