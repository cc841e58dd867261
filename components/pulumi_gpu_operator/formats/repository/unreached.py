"""The Kustomize overlays that a change cannot reach. Building one takes a tenth of a second, so these are not built."""

import re
from collections.abc import Collection

from pulumi_gpu_operator.formats.read.installs.references import is_kustomization

from .search import REFERRED_KINDS, Search
from .survey import Survey, is_ours

# With one of these, an install may depend on files that its kustomization does not include.
_REFERS_OUT = re.compile(rb"\$|\0|argoproj|GitRepository|Bucket|valuesFrom|valuesSecrets|chartRef|helmCharts")


def unreached_overlays(before: Search, after: Search, changed: Collection[str]) -> dict[str, set[str]]:
    """Each with all the files that it includes."""
    if any(map(is_ours, changed)):
        return {}
    surveys = (before.survey, after.survey)
    reached = {name for survey in surveys for name in survey.including(changed)}
    edited = (each for survey in surveys for name in changed for each in survey.documents(name))
    objects = {(each.text("metadata.name") or "").encode() for each in edited if each.text("kind") in REFERRED_KINDS}
    near = {each for name in after.leads for each in (name, *after.survey.includes.get(name, ()))}
    texts = after.survey.files.read_all(near)
    reached |= after.survey.including(
        name for name, text in texts if _REFERS_OUT.search(text) or any(each in text for each in objects)
    )
    unreached = {}
    for name in filter(is_kustomization, after.leads - reached):
        included = _included_in(after.survey, name)
        leading = [survey.leading_to(name) for survey in surveys]
        is_same = included == _included_in(before.survey, name) and leading[0] == leading[1]
        if is_same and leading[1].keys().isdisjoint(changed):
            unreached[name] = included
    return unreached


def _included_in(survey: Survey, kustomization: str) -> set[str]:
    found, waiting = set(), [kustomization]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += survey.includes.get(name, ())
    return found
