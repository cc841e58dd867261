"""What is wrong with a configuration, and the exception that carries it."""

import difflib
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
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
    input_path: str | None = None
    """The path in the user's own input, where that is not the model's."""
    file: str | None = None
    line: int | None = None
    skipped_because: str | None = None
    """Set where the rule could not run, so that this reports neither a fault nor a pass."""

    @classmethod
    def not_checked(cls, rule: str, reason: str, fix: str = "") -> "Finding":
        return cls(rule, "info", (), f"Not checked: {reason}.", fix, skipped_because=reason)

    @property
    def was_checked(self) -> bool:
        return self.skipped_because is None

    @property
    def path(self) -> str:
        return dotted(self.at) if self.input_path is None else self.input_path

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


def describe_crash(error: Exception) -> str:
    """The type of an unexpected exception, and where it was raised. Its own text may quote a secret."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {PurePath(frame.filename).name}:{frame.lineno}"


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The name that a misspelling most likely stands for."""
    folded = {candidate.lower(): candidate for candidate in names}
    matches = difflib.get_close_matches(name.lower(), folded, n=1, cutoff=0.6)
    return folded[matches[0]] if matches else None
