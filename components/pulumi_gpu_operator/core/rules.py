"""A rule is one small function from a configuration to the problems in it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from .config import Config
from .deferred import NotKnown
from .findings import ConfigError, Finding, Severity, describe_crash, nearest
from .tree import Path, dotted, get, split_path

Pack: TypeAlias = Literal["baseline", "production", "airgap"]


class Problem(NamedTuple):
    at: str | Path
    message: str
    """What will go wrong. Never quote an environment value or a file's content: either may be a secret."""
    fix: str = ""
    """Replaces the rule's general fix with a more exact one."""
    severity: Severity | None = None
    """Replaces the rule's severity, where the facts make this problem milder or graver."""


Problems: TypeAlias = Iterable[Problem]
Judge: TypeAlias = Callable[[Config], Problems]


class Rule(NamedTuple):
    id: str
    severity: Severity
    pack: Pack
    summary: str
    fix: str
    source: str
    judge: Judge

    def findings(self, config: Config) -> Iterator[Finding]:
        """Runs the rule. A missing value, or a crash of the rule itself, becomes a finding, and other rules go on."""
        try:
            for problem in self.judge(config):
                severity = problem.severity or self.severity
                yield Finding(self.id, severity, split_path(problem.at), problem.message, problem.fix or self.fix)
        except NotKnown as missing:
            yield Finding.not_checked(self.id, f"{missing.what} is not known", missing.fix)
        except ConfigError:
            raise
        except Exception as error:
            yield self.crashed(error)

    def crashed(self, error: Exception) -> Finding:
        message = f"This rule failed with {describe_crash(error)}, so it cannot vouch for the configuration."
        return Finding(self.id, "error", (), message, "Please report this. To go on without the rule, waive it.")


REGISTRY: dict[str, Rule] = {}


def rule(severity: Severity, *, fix: str, source: str, pack: Pack = "baseline") -> Callable[[Judge], Judge]:
    """Registers a rule. The function's name is its id, and its docstring says what must hold."""

    def register(judge: Judge) -> Judge:
        rule_id, summary = judge.__name__.replace("_", "-"), " ".join((judge.__doc__ or "").split())
        REGISTRY[rule_id] = Rule(rule_id, severity, pack, summary, fix, source, judge)
        return judge

    return register


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A fix that suggests the closest name, or an empty string where none is close."""
    closest = nearest(name, names)
    return f"Did you mean `{closest}`?" if closest else ""


def installs(config: Config, key: str) -> bool:
    """Whether this configuration installs `operator` or `nfd`. Bare manifests install neither."""
    return config.origin != "manifest" and bool(config[key, "enabled"])


def changed(config: Config, path: str | Path) -> bool:
    """Whether the user gave a non-empty value that is not the chart's default. Copied values repeat many defaults."""
    return config.gave(path) and bool(config[path]) and config[path] != get(config.release.defaults, path)


def code(path: str | Path) -> str:
    """A path as a message quotes it."""
    return f"`{dotted(path)}`"


def version_text(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
