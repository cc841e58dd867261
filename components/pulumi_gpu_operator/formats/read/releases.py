"""Which release an input is read as."""

import re
from typing import NamedTuple

from pulumi_gpu_operator.clouds.oke.resolve import addon_release
from pulumi_gpu_operator.core.catalog import Catalog, is_version
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.release import Release, numbers
from pulumi_gpu_operator.core.tree import Tree, pick, without_empty
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES

from .forms import Forms
from .source import Source, topmost

_ASKING = ("chart", "version")
_VERSION_LABEL = "app.kubernetes.io/version"
_TERM = re.compile(r"(?:^|[ ,])([<>]=?|!=|[=~^]?) *v?(\d[\d.]*)")


class Choice(NamedTuple):
    release: Release
    """A stand-in, where the input names one that is neither shipped nor added."""
    is_assumed: bool = False
    """Nothing names a release."""
    source: Source | None = None
    """Where a custom resource names it."""


def choose_release(forms: Forms, options: Tree) -> Choice:
    written = {key: topmost(forms.models, key) for key in _ASKING if forms.models}
    from_options = pick(options, _ASKING)
    asked = from_options or without_empty({key: source.text(()) for key, source in written.items()})
    as_addons = any(not topmost(forms.models, key).missing for key in ("okeAddons", "oke_addons") if forms.models)
    if as_addons or forms.addons or "okeAddons" in options:
        # The add-on's own version decides, once it has been read.
        return Choice(addon_release({"okeAddons": {}, **asked}) or RELEASES.release(DEFAULT_RELEASE))
    if from_options:
        return Choice(_asked_for(asked))
    if asked:
        try:
            return Choice(_asked_for(asked))
        except ConfigError as error:
            raise refusal(*(written[str(f.at[0])].place(f) if f.at else f for f in error.findings)) from None
    if "version" in forms.facts:
        return Choice(of_chart_version(forms, forms.facts["version"], RELEASES))
    for policy in forms.policies:
        for source in (policy.at("spec.validator.version"), policy.at(("metadata", "labels", _VERSION_LABEL))):
            # An image's tag may go on with its base, as in v24.6.2-ubi8.
            if tag := re.match(r"v?[12]\d?\.\d+\.\d{1,9}", source.text(()) or ""):
                release = RELEASES.find(source.text(()) or "") or RELEASES.release_or_stand_in(tag[0])
                return Choice(release, source=source)
    return Choice(RELEASES.release(DEFAULT_RELEASE), is_assumed=True)


def _asked_for(asked: Tree) -> Release:
    if "chart" in asked:
        from .helm.chart_release import release_of_chart

        return release_of_chart(asked["chart"], asked.get("version"))
    version = asked["version"]
    return RELEASES.release_or_stand_in(version) if is_version(version) else RELEASES.release(version)


def of_chart_version(forms: Forms, source: Source, catalog: Catalog) -> Release:
    """The release for a wrapper's version, which may be a range such as `25.x` or `>=25.3`."""
    text = (source.text(()) or "")[:100]
    exact = text.removeprefix("=").strip().partition("+")[0]
    if is_version(exact):
        return catalog.release_or_stand_in(exact)
    matches = [version for version in catalog.versions() if _is_in_range(numbers(version), text)]
    if not matches:
        raise refusal(source.place(catalog.unknown(text)))
    message = f"This is not one release. It is read as {matches[-1]}, the newest known here, and Helm may find a later."
    forms.note(
        "nearest-release", "warning", source, message, f"Pin the version, or name the one in use with {catalog.option}."
    )
    return catalog.release(matches[-1])


def _is_in_range(version: tuple[int, ...], text: str) -> bool:
    """As Flux and Argo CD read a range."""
    choices = re.sub(r"(\S+) - ", r">=\1 <=", text).split("||")
    return any(all(_meets(version, sign, numbers(bound)) for sign, bound in _TERM.findall(each)) for each in choices)


def _meets(version: tuple[int, ...], sign: str, bound: tuple[int, ...]) -> bool:
    # A bound that stops short, such as 25.3, stands for all that start with it.
    own = version[: len(bound)]
    return {
        "<": own < bound,
        "<=": own <= bound,
        ">": own > bound,
        ">=": own >= bound,
        "!=": own != bound,
        "^": own >= bound and own[:1] == bound[:1],
        "~": own >= bound and own[:2] == bound[:2],
    }.get(sign, own == bound)
