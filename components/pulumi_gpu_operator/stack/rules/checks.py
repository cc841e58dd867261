"""The settings of the rules themselves."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import REGISTRY, Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.stack.reading_rules import READING_RULES


@rule("warning", fix="`gpuop explain rules` lists the rules.", source="https://www.pulumi.com/docs/insights/policy/")
def unknown_rule(config: Config) -> Problems:
    """Waivers and severities name rules that exist."""
    ids = REGISTRY.keys() | READING_RULES
    named: dict[Path, str] = {("checks", "severities", name): name for name in config["checks.severities"] or {}}
    named |= {("checks", "waivers", i, "rule"): one["rule"] for i, one in enumerate(config["checks.waivers"] or [])}
    for at, name in named.items():
        if name not in ids:
            yield Problem(at, "There is no such rule, so this has no effect.", did_you_mean(name, ids))
