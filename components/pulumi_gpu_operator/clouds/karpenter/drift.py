"""Which changes make Karpenter replace or remove nodes.

It compares the objects, so that `overrides` and the NodePools in `extraObjects` are judged too.
Source: the page on disruption in Karpenter's manual, at v1.14.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.comparison import differs, is_unknown, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.overrides import overridden
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.hazards import NodeSet, Risk, hazard, warning

from .facts import NODE_POOL_LABEL, is_karpenters, is_node_pool, pool_of_node_pool
from .render import karpenter_parts

# A node drifts only when these stop selecting what it has, so another term is harmless.
_WIDENING_TERMS = ("subnetSelectorTerms", "capacityReservationSelectorTerms")
# These are resolved anew as a whole, and may or may not give the same image or groups.
_RESOLVED_TERMS = ("amiSelectorTerms", "securityGroupSelectorTerms")
_HOLD = "To let running jobs finish on their nodes, first set `cloud.karpenter.holdDrift` in an update of its own."


class _Group(NamedTuple):
    """A NodePool with its node class, which is empty where the description lacks it."""

    node_pool: Tree
    node_class: Tree


class _Drift(NamedTuple):
    field: str
    values: list[Any]
    reaches_all: bool


def karpenter_risks(old: Config, new: Config) -> Iterator[Risk]:
    before = _groups(old)
    after = _groups(new) if before else {}
    for name, group in before.items():
        nodes = [NodeSet.labelled({NODE_POOL_LABEL: name})]
        if get(group.node_pool, ("metadata", "labels", labels.POOL)) == name:
            nodes.append(NodeSet.labelled({labels.POOL: name}))
        has_gpus = pool_of_node_pool(group.node_pool, name) is not None
        try:
            risks = list(_risks(name, group, after.get(name)))
        except (AttributeError, KeyError, TypeError):
            # Nothing has checked the shape of `overrides` and `extraObjects` before the API server does.
            raise NotKnown(f"a well-formed NodePool `{name}` and node class") from None
        for risk in risks:
            if has_gpus or risk.evicts is False:
                yield risk.on(nodes, risk.only_if_busy)
            else:
                yield replace(risk, evicts=None).on(nodes, only_if_busy=True)


def _groups(config: Config) -> dict[str, _Group]:
    items = [item for part in karpenter_parts(config) for item in part.objects.values()]
    extras = config.values.get("extraObjects")
    if isinstance(extras, list):
        items += [item for item in extras if is_karpenters(item)]
    by_name = {(item["kind"], item["metadata"]["name"]): overridden(config.values, item) for item in items}
    groups = {}
    for (_, name), item in by_name.items():
        if is_node_pool(item):
            reference = value_at(item, "spec.template.spec.nodeClassRef")
            if is_unknown(reference):
                raise NotKnown(f"the node class of NodePool `{name}`")
            groups[name] = _Group(item, by_name.get((str(get(reference, "kind")), str(get(reference, "name"))), {}))
    return groups


def _risks(name: str, before: _Group, after: _Group | None) -> Iterator[Risk]:
    if after is None:
        message = (
            f"This deletes the NodePool `{name}`, as renaming it does too. Karpenter drains and removes its nodes."
        )
        fix = "To move the workloads at your own pace, add a new pool, and let this one empty first."
        yield hazard("nodes-removed", "pools", message, name, fix, evicts=True)
        return
    drifts = [*_template_drifts(before.node_pool, after.node_pool), *_class_drifts(before.node_class, after.node_class)]
    fields = ", ".join(f"`{drift.field}`" for drift in drifts)
    was_held, is_held = _holds_drift(before.node_pool), _holds_drift(after.node_pool)
    # The class is written before the NodePool, so a hold that comes with the change comes too late.
    if drifts and was_held and is_held:
        message = f"The change to {fields} reaches only new nodes of pool `{name}`, since drift is held."
        yield warning("nodes-not-updated", "pools", message, "Let the nodes empty when you are ready.")
    elif drifts:
        certain = any(drift.reaches_all for drift in drifts) and not is_held
        replaces = "replaces the" if certain else "may replace"
        message = f"For the change to {fields}, Karpenter {replaces} nodes of pool `{name}`, evicting their workloads."
        evidence = [name, [[drift.field, *drift.values] for drift in drifts]]
        yield hazard("nodes-replaced", "pools", message, evidence, _HOLD, evicts=certain or None)
    elif was_held and not is_held:
        message = f"Drift is no longer held, so Karpenter replaces any node of pool `{name}` that has older settings."
        yield replace(hazard("nodes-replaced", "pools", message, [name, "released"], evicts=None), only_if_busy=True)
    if _consolidates_busy_nodes(after.node_pool) and not _consolidates_busy_nodes(before.node_pool):
        message = f"Karpenter may now evict workloads from pool `{name}` to pack them on fewer nodes."
        yield warning("nodes-consolidated", "pools", message, evicts=None)
    if get(after.node_pool, "spec.replicas", 0) < get(before.node_pool, "spec.replicas", 0):
        message = f"Pool `{name}` shrinks, and Karpenter chooses which of its nodes to delete."
        yield warning("pool-shrinks", "pools", message, evicts=None)


def _template_drifts(before: Tree, after: Tree) -> Iterator[_Drift]:
    for section, defaults in (("metadata", {}), ("spec", {"expireAfter": "720h"})):
        old, new = (defaults | known(get(item, ("spec", "template", section), {})) for item in (before, after))
        for key, values, verdict in _changes(old, new):
            if key == "requirements":
                yield from _requirement_drifts(*values)
            else:
                yield _Drift(key, values, reaches_all=bool(verdict))


def _requirement_drifts(old: list[Tree] | None, new: list[Tree] | None) -> Iterator[_Drift]:
    """Only a requirement that a node may no longer meet counts."""
    allowed = {each["key"]: set(each["values"]) for each in old or [] if each.get("operator") == "In"}
    for requirement in new or []:
        if requirement in (old or []):
            continue
        key, excludes_all = requirement["key"], False
        if requirement.get("operator") == "In" and key in allowed:
            if allowed[key] <= set(requirement["values"]):
                continue
            excludes_all = allowed[key].isdisjoint(requirement["values"])
        yield _Drift(key, [sorted(allowed.get(key, ())), requirement], excludes_all)


def _class_drifts(before: Tree, after: Tree) -> Iterator[_Drift]:
    for key, values, verdict in _changes(known(get(before, "spec", {})), known(get(after, "spec", {}))):
        if key == "ipPrefixCount":
            continue
        if key in _WIDENING_TERMS and verdict and _keeps_every_term(*values):
            continue
        is_selector = key in (*_WIDENING_TERMS, *_RESOLVED_TERMS)
        yield _Drift(key, values, reaches_all=bool(verdict) and not is_selector)


def _keeps_every_term(old: list[Tree] | None, new: list[Tree] | None) -> bool:
    return all(any(differs(term, other) is False for other in new or []) for term in old or [])


def _changes(old: Tree, new: Tree) -> Iterator[tuple[str, list[Any], bool | None]]:
    """Each field that differs, with its two values. The verdict is None where it only may differ."""
    for key in sorted(old.keys() | new.keys()):
        values = [_comparable(old.get(key)), _comparable(new.get(key))]
        verdict = differs(*values)
        if verdict is not False:
            yield key, values, verdict


def _comparable(value: Any) -> Any:
    """Karpenter hashes a list as a set, and an empty list or map as an absent one."""
    if isinstance(value, dict):
        return {key: _comparable(value[key]) for key in sorted(value)} or None
    if isinstance(value, list):
        return sorted(map(_comparable, value), key=repr) or None
    return value


def _holds_drift(node_pool: Tree) -> bool:
    for budget in get(node_pool, "spec.disruption.budgets", []):
        covers_drift = "Drifted" in get(budget, "reasons", ["Drifted"])
        if covers_drift and get(budget, "nodes") in ("0", "0%") and get(budget, "schedule") is None:
            return True
    return False


def _consolidates_busy_nodes(node_pool: Tree) -> bool:
    is_off = get(node_pool, "spec.disruption.consolidateAfter") == "Never"
    return not is_off and get(node_pool, "spec.disruption.consolidationPolicy") != "WhenEmpty"
