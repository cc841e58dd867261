"""Kubernetes' own types for placing pods on nodes."""

from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Le

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import ANY_TEXT, ATOMIC_LIST, ATOMIC_MAP, Crd
from pulumi_gpu_operator.core.model.scalars import Int32, Int64, LabelKey, Labels, LabelValue, PlainText, TaintKey, Text

Weight: TypeAlias = Annotated[Int32, Ge(1), Le(100), Crd(minimum=None, maximum=None)]


class Toleration(Model):
    """Lets a pod run on nodes with a matching taint."""

    key: TaintKey | None = None
    """The taint's key. With none, and operator Exists, every taint matches."""
    operator: Annotated[Literal["Equal", "Exists", ""] | None, ANY_TEXT] = None
    """Equal, the default, compares the value too."""
    value: LabelValue | None = None
    """The taint's value."""
    effect: Annotated[Literal["NoSchedule", "PreferNoSchedule", "NoExecute", ""] | None, ANY_TEXT] = None
    """The taint's effect. With none, every effect matches."""
    toleration_seconds: Int64 | None = None
    """How long the pod stays once a NoExecute taint appears."""


class Requirement(Model):
    """A condition on one label or field."""

    key: PlainText
    """The label or field."""
    operator: Annotated[Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"], ANY_TEXT]
    """How it is compared with the values."""
    values: Annotated[list[Text] | None, ATOMIC_LIST] = None
    """What it is compared with. Exists and DoesNotExist take none."""


class NodeSelectorTerm(Model):
    """Conditions that must all hold for a node."""

    match_expressions: Annotated[list[Requirement] | None, ATOMIC_LIST] = None
    """Conditions on its labels."""
    match_fields: Annotated[list[Requirement] | None, ATOMIC_LIST] = None
    """Conditions on its fields."""


class NodeSelector(Model):
    """The nodes that a pod may run on."""

    node_selector_terms: Annotated[list[Annotated[NodeSelectorTerm, ATOMIC_MAP]], ATOMIC_LIST]
    """A node must match one of these."""


class NodePreference(Model):
    """Nodes that the scheduler favours."""

    weight: Weight
    """How strongly, from 1 to 100."""
    preference: Annotated[NodeSelectorTerm, ATOMIC_MAP]


class NodeAffinity(Model):
    """Where a pod runs, by node labels."""

    required_during_scheduling_ignored_during_execution: Annotated[NodeSelector | None, ATOMIC_MAP] = None
    preferred_during_scheduling_ignored_during_execution: Annotated[list[NodePreference] | None, ATOMIC_LIST] = None
    """Nodes to favour."""


class LabelSelector(Model):
    """Picks objects by their labels."""

    match_labels: Labels | None = None
    """Labels that they must have."""
    match_expressions: list[Requirement] | None = None
    """Conditions that their labels must meet."""


class PodAffinityTerm(Model):
    """A set of pods, and what counts as near them."""

    topology_key: LabelKey
    """Nodes with the same value of this label are near each other."""
    label_selector: LabelSelector | None = None
    namespaces: list[Text] | None = None
    """The namespaces to look in."""
    namespace_selector: LabelSelector | None = None
    """More namespaces to look in, by label."""
    match_label_keys: list[LabelKey] | None = None
    """Labels whose values the pods must share with this one."""
    mismatch_label_keys: list[LabelKey] | None = None
    """Labels whose values the pods must not share with this one."""


class PodPreference(Model):
    """A wish about other pods."""

    weight: Weight
    """How strong, from 1 to 100."""
    pod_affinity_term: PodAffinityTerm


class PodAffinity(Model):
    """Where a pod runs, by the pods that are already there."""

    required_during_scheduling_ignored_during_execution: list[PodAffinityTerm] | None = None
    """Conditions that must all hold."""
    preferred_during_scheduling_ignored_during_execution: list[PodPreference] | None = None
    """Conditions that the scheduler tries to meet."""


class Affinity(Model):
    """Scheduling rules for a pod."""

    node_affinity: NodeAffinity | None = None
    pod_affinity: PodAffinity | None = None
    """Pods to run near."""
    pod_anti_affinity: PodAffinity | None = None
    """Pods to keep away from."""
