"""Settings without the defaults that were copied into them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.tree import Path, Tree, copied, dotted, get, merge, pick, remove, scalars_in
from pulumi_gpu_operator.formats.read.helm.spelling import CHART_SECTIONS
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import settings_in
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve.defaults import defaults

_WITH_DEFAULTS = (*CHART_SECTIONS, "namespace", "releaseName", "clusterPolicyName", "policyKind", "defaults")
_ADDED_BY_CHART = {"daemonsets": {"labels": {"app.kubernetes.io/managed-by": "gpu-operator"}}}


def shortest(reading: Reading) -> Tree:
    """The fewest settings with the same result. A manifest may be shorter as changes to the chart's defaults."""
    own = _minimal(reading)
    if reading.tree.get("defaults") != "controller" or reading.origin != "manifest" or reading.unknown:
        return own
    sections = pick(reading.resolve(derive=False).values, fields(ClusterPolicySpec))
    absent = [dotted(path) for path in _absent(pick(reading.release.defaults, sections), sections)]
    over_chart = replace(reading, tree=merge(reading.tree, sections, {"defaults": None, "unset": absent or None}))
    if _outcome(over_chart, over_chart.tree)[-1] != _outcome(reading, own)[-1]:
        return own
    return min(own, _minimal(over_chart), key=lambda tree: len(list(scalars_in(tree))))


def _absent(usual: Tree, values: Tree, above: Path = ()) -> Iterator[Path]:
    for key, default in usual.items():
        if key not in values:
            yield (*above, key)
        elif isinstance(default, dict):
            yield from _absent(default, values[key], (*above, key))


def _minimal(reading: Reading) -> Tree:
    """The tree without each setting that equals its default, where leaving it out changes nothing."""
    usual, outcome = merge(defaults(reading.release, reading.tree), _ADDED_BY_CHART), _outcome(reading, reading.tree)
    settings = settings_in(pick(reading.tree, _WITH_DEFAULTS))
    same = [path for path, value in settings if value == get(usual, path) or value == {}]
    tree = without(reading.tree, same)
    if _outcome(reading, tree) == outcome:
        return tree
    # A preset or a pool would give some of them another value, so try them one at a time.
    tree = reading.tree
    for path in same:
        shorter = without(tree, [path])
        if _outcome(reading, shorter) == outcome:
            tree = shorter
    return tree


def copied_defaults(reading: Reading, earlier: Tree) -> list[Path]:
    """The settings that equal those of an earlier release, and would hold this one back."""
    tree = pick(reading.tree, CHART_SECTIONS)
    stale = [
        path
        for path, value in settings_in(tree)
        if value == get(earlier, path) and value != get(reading.release.defaults, path)
    ]

    def is_pinned(image: Path) -> bool:
        """A tag that the user chose exists only under the name that it was chosen for."""
        return get(tree, (*image, "version")) not in (None, get(earlier, (*image, "version")))

    return [path for path in stale if not (path[-1] in ("repository", "image") and is_pinned(path[:-1]))]


def without(tree: Tree, paths: list[Path]) -> Tree:
    """A copy without those paths, and without the maps that their removal leaves empty."""
    result: Tree = copied(tree)
    for path in paths:
        remove(result, path)
        while (path := path[:-1]) and get(result, path) == {}:
            remove(result, path)
    return result


def _outcome(reading: Reading, tree: Tree) -> tuple[Any, ...]:
    """The resolved settings and the objects that a tree gives, or else its errors."""
    try:
        config = replace(reading, tree=tree).resolve()
        return config.values, render.objects(config)
    except ConfigError as error:
        return (error.findings,)
