"""Kustomize: the entries of `helmCharts`, and whatever the built objects install."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.formats.read.source import Source

from .files import joined
from .install import Context, Draft, Install
from .kustomize_tree import Kustomization, load
from .objects import installs_among, may_hold_install
from .umbrella import add_local_chart

_CHART_KINDS = (None, "ClusterPolicy", "GPUCluster", "NVIDIADriver", "NicClusterPolicy", "DaemonSet", "Deployment")
_TRANSFORMERS = ("images", "labels", "commonLabels", "commonAnnotations", "namePrefix", "nameSuffix", "replacements")


def read(context: Context, source: Source) -> Iterator[Install]:
    root = load(context.files, source)
    nodes = root.walk()
    own = {id(node) for node in nodes if any(may_hold_install(context.chart, d or b"") for d in node.contents.values())}
    if not own:
        return
    # Only these can change the install: those that lead to it, and their components.
    reaching = [node for node in nodes if any(id(below) in own for below in node.walk())]
    components = [below for node in reaching for below in node.children if below.source.text("kind") == "Component"]
    reaching = list({id(node): node for node in (*reaching, *components)}.values())
    left_out = tuple(_left_out(entry) for node in reaching for entry in node.left_out)
    installs = list(_charts(context, reaching)) or list(_built(context, root, reaching))
    for install in installs:
        yield replace(
            install,
            reader="kustomize",
            file=source.file or "",
            unresolved=(*install.unresolved, *left_out),
            files=install.files | root.all_contents().keys(),
        )


def _left_out(entry: Source) -> Finding:
    message = "This is remote, missing, outside the repository or a plugin, so it is not read."
    return entry.place(Finding("values-elsewhere", "warning", (), message, "Give the output of `kustomize build`."))


def _charts(context: Context, nodes: list[Kustomization]) -> Iterator[Install]:
    for node in nodes:
        for chart in node.source.items("helmCharts"):
            if not context.is_chart(chart.text("name")):
                continue
            draft = Draft(context, "kustomize", chart, chart.text("releaseName") or context.chart)
            above = [each for each in nodes if any(below is node for below in each.walk())]
            home = joined(draft.folder, node.source.text("helmGlobals.chartHome") or "charts")
            if chart.text("repo") or not add_local_chart(draft, chart, joined(home, chart.text("name") or "")):
                draft.fact("version", chart.at("version"))
            draft.fact("namespace", *(each.source.at("namespace") for each in reversed(above)), chart.at("namespace"))
            draft.fact("releaseName", chart.at("releaseName"))
            _add_values(draft, chart, draft.folder)
            for each in nodes:
                draft.objects += (source for source in each.objects() if source.text("kind"))
                if any(each is other for other in above) or each.source.text("kind") == "Component":
                    _add_transformers(draft, each)
            yield draft.finish()


def _add_values(draft: Draft, chart: Source, folder: str) -> None:
    inline, mode = chart.at("valuesInline"), chart.text("valuesMerge") or "override"
    if mode == "merge":
        draft.add_values(inline)
    if chart.text("valuesFile") and not (mode == "replace" and inline.tree):
        draft.add_reference(chart.at("valuesFile"), folder)
    elif mode == "merge" and inline.tree:
        draft.elsewhere(chart.at("valuesMerge"), "With `merge`, the chart's own defaults win over `valuesInline`.")
    if mode != "merge":
        draft.add_values(inline)
    for file in chart.items("additionalValuesFiles"):
        draft.add_reference(file, folder)


def _add_transformers(draft: Draft, node: Kustomization) -> None:
    """They act on the chart's output, which would take Helm and a download."""
    draft.not_applied(*map(node.source.at, _TRANSFORMERS))
    for entry, patch in node.patches():
        if (entry.text("target.kind") or patch.text("kind")) in (*_CHART_KINDS, "ConfigMap"):
            draft.not_applied(entry)


def _built(context: Context, root: Kustomization, reaching: list[Kustomization]) -> Iterator[Install]:
    from .kustomize_build import BuildFailed, build

    context = replace(context, looks_beside=False)
    written = [each for node in reaching for each in (*node.objects(), *(patch for _, patch in node.patches()))]
    remote = [entry for node in reaching for entry in node.left_out if context.chart in (entry.text(()) or "")]
    unpatched = installs_among(context, written)
    if not (unpatched or remote):
        return
    try:
        objects = build(root)
        installs = installs_among(context, objects)
        if installs or not any(node.left_out for node in reaching):
            config_maps = tuple(each for each in objects if each.text("kind") == "ConfigMap")
            yield from (replace(install, objects=install.objects or config_maps) for install in installs)
            return
        reason = "Its base is not here"
    except BuildFailed as error:
        reason = str(error)
    message = f"{reason}, so the install is not read."
    failure = root.source.place(Finding("values-elsewhere", "warning", (), message, "Try `kubectl kustomize` on it."))
    name = unpatched[0].name if unpatched else context.chart
    yield Install(context.chart, "kustomize", "", name, values=(replace(root.source, tree={}),), unresolved=(failure,))
