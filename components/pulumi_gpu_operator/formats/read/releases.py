"""Which release an input is read as."""

import re

from pulumi_gpu_operator.clouds.oke.resolve import addon_release
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.release import Release, closest_version, numbers
from pulumi_gpu_operator.core.tree import Tree, filled, pick
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, shipped_release, shipped_versions

from .forms import Forms
from .helm.chart import release_for
from .source import Source, topmost

_ASKING = ("chart", "version")
_VERSION_LABEL = "app.kubernetes.io/version"
_TERM = re.compile(r"(?:^|[ ,])([<>]=?|[=~^]?) *v?(\d[\d.]*)")


def choose_release(forms: Forms, options: Tree) -> Release:
    written = {key: topmost(forms.models, key) for key in _ASKING if forms.models}
    from_options = pick(options, _ASKING)
    asked = from_options or filled({key: source.text(()) for key, source in written.items()})
    as_addons = any(not topmost(forms.models, key).missing for key in ("okeAddons", "oke_addons") if forms.models)
    if as_addons or forms.addons or "okeAddons" in options:
        return addon_release({"okeAddons": {}, **asked}) or shipped_release()
    if from_options:
        return release_for(asked)
    if asked:
        try:
            return release_for(asked)
        except ConfigError as error:
            raise refusal(*(written.get(str(f.at[0]), forms.models[-1]).place(f) for f in error.findings)) from None
    if "version" in forms.facts:
        return _nearest(forms, forms.facts["version"], any_series=False)
    for policy in forms.policies:
        for source in (policy.at("spec.validator.version"), policy.at(("metadata", "labels", _VERSION_LABEL))):
            if re.match(r"v?[12]\d?\.\d", source.text(()) or ""):
                return _nearest(forms, source, any_series=True)
    return shipped_release(DEFAULT_RELEASE)


def _nearest(forms: Forms, source: Source, any_series: bool) -> Release:
    """The shipped release that stands best for a version, or for a range such as `25.x` or `>=25.3`."""
    text, shipped = (source.text(()) or "")[:100], shipped_versions()
    if (exact := "v" + re.split("[-+]", text.lstrip("=v"))[0]) in shipped:
        return shipped_release(exact)
    matches = [version for version in shipped if _is_in_range(numbers(version), text)]
    if not matches and not any_series:
        try:
            shipped_release(text)
        except ConfigError as error:
            raise refusal(*map(source.place, error.findings)) from None
    version = matches[-1] if matches else closest_version(shipped, text)
    message = f"This is not a release that this library ships, so it is read as {version}, with that release's images."
    fix = "Choose with --release, or name the chart that you pulled with --chart."
    forms.note("nearest-release", "warning", source, message, fix)
    return shipped_release(version)


def _is_in_range(version: tuple[int, ...], text: str) -> bool:
    """As Flux and Argo CD read a range, except that any release of a series stands for the others."""
    choices = re.sub(r"(\S+) - ", r">=\1 <=", text).split("||")
    return any(all(_meets(version, sign, numbers(bound)) for sign, bound in _TERM.findall(each)) for each in choices)


def _meets(version: tuple[int, ...], sign: str, bound: tuple[int, ...]) -> bool:
    if sign == "<":
        return version < bound
    series = bound[: 1 if sign == "^" else 2]
    own = version[: len(series)]
    return own >= series if ">" in sign else own <= series if sign == "<=" else own == series
