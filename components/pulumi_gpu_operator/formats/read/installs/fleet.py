"""Rancher Fleet's fleet.yaml: one install for the bundle, and one for each target customization."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.tree import digest
from pulumi_gpu_operator.formats.read.source import Source, bare

from .files import joined
from .install import Context, Draft, Install
from .umbrella import add_local_chart

_TEMPLATE = r"\$\{|\Aglobal\.fleet\.clusterLabels\."
_CHOOSING = ("clusterName", "clusterSelector", "clusterGroup", "clusterGroupSelector", "doNotDeploy")


def read(context: Context, bundle: Source) -> Iterator[Install]:
    yield from _install(context, "default", [bundle])
    for index, target in enumerate(bundle.items("targetCustomizations")):
        if target.text("doNotDeploy") != "true":
            yield from _install(context, target.text("name") or f"target-{index}", [bundle, target])


def _install(context: Context, name: str, layers: list[Source]) -> Iterator[Install]:
    def strongest_first(path: str) -> list[Source]:
        return [layer.at(path) for layer in reversed(layers)]

    draft = Draft(context, "fleet", layers[0], name, _TEMPLATE)
    chart = next((each for each in strongest_first("helm.chart") if each.text(())), layers[0].at("helm.chart"))
    repositories = [each.text(()) for each in strongest_first("helm.repo") if each.text(())]
    if repositories or not add_local_chart(draft, chart, joined(draft.folder, chart.text(()) or ".")):
        if not context.is_chart(chart.text(()) or next(iter(repositories), None)):
            return
        draft.fact("version", *strongest_first("helm.version"))
    draft.fact("namespace", *strongest_first("namespace"), *strongest_first("defaultNamespace"))
    draft.fact("releaseName", *strongest_first("helm.releaseName"))
    for layer in layers:
        # Unlike Helm's other front ends, Fleet lays the files over the inline values.
        draft.add_values(layer.at("helm.values"))
        for file in layer.items("helm.valuesFiles"):
            draft.add_reference(file)
        for reference in layer.items("helm.valuesFrom"):
            draft.elsewhere(reference)
        draft.not_applied(layer.at("kustomize"), layer.at("helm.templateValues"))
    if choices := _choices_of_clusters(layers[0]):
        draft.depends_on(digest(choices).encode())
    yield draft.finish()


def _choices_of_clusters(bundle: Source) -> list[object]:
    """A cluster takes the first target that matches, so an edit to any can move it from one install to another."""
    targets = (each for key in ("targets", "overrideTargets", "targetCustomizations") for each in bundle.items(key))
    return [[target.text("name"), *(bare(target.at(key).tree) for key in _CHOOSING)] for target in targets]
