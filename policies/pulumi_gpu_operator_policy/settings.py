"""A pack's configuration."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.fields import fields, models_in
from pulumi_gpu_operator.core.model.scalars import Namespace, PlainText, Syntax
from pulumi_gpu_operator.core.rules import did_you_mean
from pulumi_gpu_operator.core.tree import Path, Tree, int_if_whole, map_scalars, merge, pick
from pulumi_gpu_operator.fleet.model.cluster_facts import ClusterFacts
from pulumi_gpu_operator.fleet.model.mirror import Mirror
from pulumi_gpu_operator.fleet.model.pools import Infrastructure
from pulumi_gpu_operator.fleet.model.thresholds import Thresholds
from pulumi_gpu_operator.formats.write.json_schema import object_schema
from pulumi_gpu_operator.formats.write.reference import rule_entries
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.stack.model.args import Platform
from pulumi_gpu_operator.stack.model.checks import Waiver
from pulumi_gpu_operator.stack.model.pool import Pool


class DeclaredFacts(Model):
    """What is true of a cluster, and cannot be seen in the stack."""

    version: Annotated[str, Syntax(r"v?\d+\.\d+\.\d+\S*", "a release such as v26.7.0")] | None = None
    """The operator's release, for raw custom resources and for a Helm release that pins none."""
    namespace: Namespace | None = None
    """The operator's namespace, for raw custom resources."""
    platform: Platform | None = None
    """The Kubernetes distribution."""
    pools: list[Pool] | None = None
    """The GPU nodes. One with the name or the selector of a node pool in the stack adds to that one."""
    infrastructure: Infrastructure | None = None
    cluster: ClusterFacts | None = None
    mirror: Mirror | None = None


class ResourceWaiver(Waiver):
    """Sets findings aside, with the reason on record."""

    resource: PlainText | None = None
    """Waive only the findings on the resource of this name or URN."""


class PackSettings(DeclaredFacts):
    """The configuration of the policy named `settings`."""

    clusters: dict[str, DeclaredFacts] | None = None
    """Facts of single clusters, over the others, by the name of the Kubernetes provider or the cloud's cluster."""
    thresholds: Thresholds | None = None
    severities: dict[str, Literal["error", "warning", "info"]] | None = None
    """One severity for all findings of a rule, by its id."""
    waivers: list[ResourceWaiver] | None = None
    """Findings to set aside."""


def read_settings(given: Tree, more_ids: Iterable[str]) -> Tree:
    """Raises ConfigError. Rules of any pack may be named, so that the packs can share their settings."""
    settings = PackSettings.from_tree(map_scalars(given, int_if_whole)).tree()
    for facts in (settings, *settings.get("clusters", {}).values()):
        if "version" in facts:
            RELEASES.release(facts["version"])
    ids = {*rule_entries(), *more_ids}
    named: list[tuple[Path, str]] = [
        (("waivers", i, "rule"), waiver["rule"]) for i, waiver in enumerate(settings.get("waivers", []))
    ]
    named += [(("severities", name), name) for name in settings.get("severities", {})]
    for at, name in named:
        if name not in ids:
            fix = did_you_mean(name, ids) or "See `gpuop explain`."
            raise refusal(Finding("invalid-value", "error", at, "There is no such rule.", fix))
    return settings


def facts_for(settings: Tree, names: Iterable[str]) -> Tree:
    """What the settings declare of the cluster that goes by those names, as a GpuOperatorArgs tree."""
    own = pick(settings.get("clusters", {}), names).values()
    checks = {"checks": pick(settings, ["thresholds"])} if "thresholds" in settings else {}
    return merge(pick(settings, fields(DeclaredFacts)), checks, *own)


def settings_schema() -> Tree:
    """The JSON Schema of each setting. The engine takes no definitions, so references are written out."""
    definitions = {model.__name__: object_schema(model) for model in models_in(PackSettings)}

    def inlined(schema: Any) -> Any:
        if isinstance(schema, list):
            return [inlined(item) for item in schema]
        if not isinstance(schema, dict):
            return schema
        if "$ref" in schema:
            return inlined(definitions[schema["$ref"].rpartition("/")[2]])
        # Go cannot compile all of Python's patterns, and the model explains a mismatch better.
        return {key: inlined(value) for key, value in schema.items() if key != "pattern" or isinstance(value, dict)}

    return dict(inlined(definitions[PackSettings.__name__]["properties"]))
