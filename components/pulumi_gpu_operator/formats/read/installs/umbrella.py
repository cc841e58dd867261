"""A chart of the user's own that depends on ours."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.findings import Finding, Severity
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import Source, without_key

from .files import joined
from .install import Context, Draft, Install, is_chart


def read(context: Context, chart_file: Source) -> Iterator[Install]:
    for dependency in _dependencies(context, chart_file):
        draft = Draft(context, "umbrella", chart_file, dependency.text("alias") or context.chart)
        _add_umbrella(draft, dependency, draft.folder)
        yield draft.finish()


def add_local_chart(draft: Draft, reference: Source, folder: str) -> bool:
    """Adds the version and values of the chart in a folder. False unless that is ours or depends on it."""
    name = joined(folder, "Chart.yaml")
    for chart_file in parse(draft.read(name) or b"", name)[:1]:
        if dependencies := _dependencies(draft.context, chart_file):
            _add_umbrella(draft, dependencies[0], folder)
            for other in dependencies[1:]:
                draft.elsewhere(other, "This is a second install of the chart, and only the first is read.")
            return True
        if draft.context.is_chart(chart_file.text("name")):
            draft.fact("version", chart_file.at("version"))
            draft.add_file(joined(folder, "values.yaml"))
            draft.elsewhere(reference, "This is a copy of the chart, whose templates may have been edited.")
            return True
    return False


def _dependencies(context: Context, chart_file: Source) -> list[Source]:
    return [each for each in chart_file.items("dependencies") if context.is_chart(each.text("name"))]


def _add_umbrella(draft: Draft, dependency: Source, folder: str) -> None:
    draft.alias = dependency.text("alias") or dependency.text("name")
    if dependency.text("condition") != f"{draft.alias}.enabled":  # `chart_values` reports that one.
        draft.condition = dependency.at("condition")
    draft.fact("version", dependency.at("version"))
    draft.add_file(joined(folder, "values.yaml"))
    for template in draft.context.files.names_in(joined(folder, "templates")):
        draft.depends_on(draft.read(template) or b"")


def chart_values(
    layer: Source, chart: str, alias: str | None = None, own_keys: Collection[str] = ()
) -> tuple[list[Source], list[Finding]]:
    """What reaches the chart of one layer, from under the keys of any umbrellas, and what is passed over.

    `own_keys` are the chart's top-level keys, which are a mistake beside the umbrella's key for it.
    """
    findings: list[Finding] = []
    global_layers: list[Source] = []

    def note(rule: str, severity: Severity, source: Source, message: str, fix: str = "") -> None:
        findings.append(source.place(Finding(rule, severity, (), message, fix)))

    is_nested = False
    layer = _as_map(layer)
    while inner := alias or _key_of_chart(layer, chart):
        for key in layer.tree:
            if key in own_keys:
                message = f"In an umbrella chart, only what is under `{inner}` reaches NVIDIA's."
                note("ignored-key", "warning", layer.at((key,)), message, "Move it there.")
            elif key != inner and not alias and is_chart(chart, key):
                message = f"This looks like a second install of the chart, and only `{inner}` is read."
                note("not-read", "warning", layer.at((key,)), message, "Give each in a file of its own.")
            elif key not in (inner, "global"):
                note("not-read", "info", layer.at((key,)), "This is for the umbrella chart, or another in it.")
        secrets = layer.at("global.imagePullSecrets").tree
        if isinstance(secrets, list) and secrets:
            global_layers.insert(0, replace(layer, tree={"global": {"imagePullSecrets": secrets}}))
        layer, alias, is_nested = _as_map(layer.at((inner,))), None, True
    switch = layer.at("enabled")
    if is_nested and not switch.missing:
        message = "This is the umbrella chart's switch for its dependency, whose values are read as if it were on."
        note("not-read", "info" if switch.text(()) and switch.tree else "warning", switch, message)
        layer = without_key(layer, "enabled")
    return [layer, *global_layers], findings


def _as_map(layer: Source) -> Source:
    if layer.tree is None:
        return Source({}, layer.file, layer.line, layer.path)
    if not isinstance(layer.tree, dict):
        raise layer.unreadable("Must be a map: Helm values, a manifest, or a stack's configuration.")
    return layer


def _key_of_chart(layer: Source, chart: str) -> str | None:
    keys: list[str] = [
        key for key, value in layer.tree.items() if is_chart(chart, key) and isinstance(value, dict | None)
    ]
    return min(keys, key=lambda key: layer.tree[key] is None, default=None)
