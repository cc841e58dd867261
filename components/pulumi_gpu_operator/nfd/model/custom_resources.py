"""The custom resources that users write for Node Feature Discovery. Only their CRDs are made from these."""

from typing import Annotated, Any, Literal, get_args

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd, Since

_Op = Literal[
    "In", "NotIn", "InRegexp", "Exists", "DoesNotExist", "Gt", "Ge", "Lt", "Le", "GtLt", "GeLe", "IsTrue", "IsFalse"
]
_OLDER_OPS = [op for op in get_args(_Op) if op not in ("Ge", "Le", "GeLe")]
_KEYED_BY_NAME: dict[str, Any] = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}


class MatchExpression(Model):
    """A test of one value."""

    op: Annotated[_Op, Crd(enum=_OLDER_OPS, until="25.3")]
    """The comparison."""
    value: list[str] | None = None
    """What to compare with: none for existence and truth, one for a bound, two for a range."""
    type: Annotated[str | None, Since("v25.10.0")] = None
    """`version` compares as versions, not as whole numbers."""


class FeatureMatcher(Model):
    """Tests of one feature."""

    feature: str
    """The feature, such as pci.device."""
    match_expressions: dict[str, MatchExpression] | None = None
    """A test for each named element. All must pass."""
    match_name: MatchExpression | None = None
    """A test of the elements' names."""


class Alternative(Model):
    """One way for a node to match."""

    match_features: list[FeatureMatcher]
    """All must pass."""


class GroupRule(Model):
    """Picks nodes by their features."""

    name: str
    """The rule's name."""
    match_features: list[FeatureMatcher] | None = None
    """All must pass."""
    match_any: list[Alternative] | None = None
    """At least one must pass."""
    vars: Annotated[dict[str, str] | None, Since("v25.10.0")] = None
    """Values for later rules to match, which do not reach the node."""
    vars_template: Annotated[str | None, Since("v25.10.0")] = None
    """A Go template that gives more of those, one key=value a line."""


class RuleTaint(Model):
    """A taint on a node."""

    key: str
    """Its key."""
    value: str | None = None
    """Its value."""
    effect: str
    """What it does to pods that do not tolerate it."""
    time_added: Annotated[str | None, Crd(format="date-time")] = None
    """When it was set."""


class FeatureRule(GroupRule):
    """Picks nodes by their features, and marks them."""

    vars: dict[str, str] | None = None
    vars_template: str | None = None
    labels: dict[str, str] | None = None
    """Labels for the nodes that match."""
    labels_template: str | None = None
    """A Go template that gives more labels, one key=value a line."""
    annotations: dict[str, str] | None = None
    """Annotations for the nodes that match."""
    extended_resources: dict[str, str] | None = None
    """Resources for the nodes that match to advertise."""
    taints: list[RuleTaint] | None = None
    """Taints for the nodes that match."""


class NodeFeatureRuleSpec(Model):
    """What to put on nodes, by their features."""

    rules: list[FeatureRule]
    """Evaluated in order."""


class NodeFeatureGroupSpec(Model):
    """A set of nodes, by their features."""

    feature_group_rules: list[GroupRule]
    """A node that matches any of these is a member."""


class GroupMember(Model):
    """A node in a group."""

    name: str
    """The node's name."""


class NodeFeatureGroupStatus(Model):
    """The group as NFD last evaluated it."""

    nodes: Annotated[list[GroupMember] | None, Crd(**_KEYED_BY_NAME)] = None
    """Its members."""
