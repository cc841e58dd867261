"""The HelmChart and HelmChartConfig of k3s and RKE2."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.source import Source

from .install import Context, Draft, Install
from .references import find_object
from .set_flags import whole_value


def read(context: Context, source: Source) -> Iterator[Install]:
    name, namespace = source.text("metadata.name"), source.text("metadata.namespace")
    draft = Draft(context, "k3s", source, name or "")
    if source.text("kind") == "HelmChart":
        chart, config = source, find_object(draft, "HelmChartConfig", name, namespace)
    elif found := find_object(draft, "HelmChart", name, namespace):
        if any(found is each for each in context.objects):
            return  # It is read with its HelmChart.
        chart, config = found, source
    else:
        if context.is_chart(name):
            draft.elsewhere(source.at("kind"), "The HelmChart that this overrides was not found.")
            _add_values(draft, source)
            yield draft.finish()
        return
    # Flux has a HelmChart too, which installs nothing.
    if not context.is_chart(chart.text("spec.chart") or name) or not chart.at("spec.sourceRef").missing:
        return
    if chart.at("spec.chartContent").missing:
        draft.fact("version", chart.at("spec.version"))
    else:
        draft.unknown_fact("version", chart.at("spec.chartContent"), "The chart is embedded, and is not read.")
    draft.fact("namespace", chart.at("spec.targetNamespace"), chart.at("metadata.namespace"))
    draft.fact("releaseName", chart.at("metadata.name"))
    _add_values(draft, chart)
    if config:
        _add_values(draft, config)
    if chart.at("spec.set").tree is UNKNOWN:
        draft.unknown_value(chart.at("spec.set"))
    for key, entry in chart.entries("spec.set"):
        value = UNKNOWN if entry.tree is UNKNOWN else whole_value(entry.text(()) or "")
        draft.add_setting(entry, Source(key), value)
    yield draft.finish()


def _add_values(draft: Draft, source: Source) -> None:
    draft.add_values(source.at("spec.valuesContent"))
    draft.add_values(source.at("spec.values"))
    for secret in source.items("spec.valuesSecrets"):
        draft.elsewhere(secret)
