"""Flux's HelmRelease."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.source import Source

from .files import joined
from .install import Context, Draft, Install
from .references import find_object
from .umbrella import add_local_chart


def read(context: Context, release: Source) -> Iterator[Install]:
    name, namespace = release.text("metadata.name"), release.text("metadata.namespace")
    draft = Draft(context, "flux", release, "/".join(filter(None, (namespace, name))))
    if not _add_chart(draft, release):
        return
    target = release.text("spec.targetNamespace")
    default_name = replace(release.at("metadata.name"), tree=f"{target}-{name}" if target and name else name)
    draft.fact("namespace", release.at("spec.targetNamespace"), release.at("metadata.namespace"))
    draft.fact("releaseName", release.at("spec.releaseName"), default_name)
    if cluster := release.text("spec.kubeConfig.secretRef.name") or release.text("spec.kubeConfig.configMapRef.name"):
        draft.depends_on(cluster.encode())
    # Flux uninstalls a release whose storage moves.
    if (storage := release.text("spec.storageNamespace")) and storage != namespace:
        draft.depends_on(storage.encode())
    _add_values(draft, release)
    draft.not_applied(release.at("spec.postRenderers"))
    yield draft.finish()


def _add_chart(draft: Draft, release: Source) -> bool:
    """Whether the release is of our chart."""
    if release.text("spec.chart.spec.chart"):
        return _add_chart_spec(draft, release.at("spec.chart.spec"))
    reference = release.at("spec.chartRef")
    namespace = reference.text("namespace") or release.text("metadata.namespace")
    found = find_object(draft, reference.text("kind"), reference.text("name"), namespace)
    if found is None:
        # An overlay's patch may have only the version.
        draft.fact("version", release.at("spec.chart.spec.version"))
        if not reference.missing:
            draft.unknown_fact("version", reference, "The chart's version is in this object, which was not found.")
        return draft.context.is_chart(reference.text("name"), release.text("metadata.name"))
    if found.text("kind") == "HelmChart":
        return _add_chart_spec(draft, found.at("spec"))
    # A digest wins over a range, and a range over a tag.
    if found.text("spec.ref.digest"):
        draft.depends_on(str(found.text("spec.ref.digest")).encode())
    draft.fact("version", found.at("spec.ref.semver"), found.at("spec.ref.tag"))
    if not (found.text("spec.ref.semver") or found.text("spec.ref.tag")):
        draft.unknown_fact("version", found.at("spec.ref"), "This names no version of the chart.")
    return draft.context.is_chart(found.text("spec.url") or reference.text("name"))


def _add_chart_spec(draft: Draft, spec: Source) -> bool:
    chart = spec.at("chart")
    if spec.text("sourceRef.kind") in ("GitRepository", "Bucket"):
        folders = (joined(root, chart.text(()) or "") for root in draft.context.files.roots(draft.file))
        is_ours = any(add_local_chart(draft, chart, folder) for folder in folders)
        if not is_ours:
            draft.unknown_fact("version", chart, "The chart is in another repository, so its version is not known.")
    else:
        is_ours = False
        draft.fact("version", spec.at("version"))
    for file in spec.items("valuesFiles"):
        if file.text(()) != "values.yaml":
            draft.elsewhere(file)
    return is_ours or draft.context.is_chart(chart.text(()))


def _add_values(draft: Draft, release: Source) -> None:
    """`valuesFrom` in order, then `values`, then the entries that have a `targetPath`."""
    targeted = []
    if release.at("spec.valuesFrom").tree is UNKNOWN:
        draft.unknown_value(release.at("spec.valuesFrom"))
    for reference in release.items("spec.valuesFrom"):
        text = _referenced_text(draft, reference, release.text("metadata.namespace"))
        if text is None:
            draft.elsewhere(reference)
        elif reference.text("targetPath"):
            targeted.append((reference.text("targetPath"), text))
        else:
            draft.add_values(text)
    draft.add_values(release.at("spec.values"))
    for path, text in targeted:
        is_quoted = text.tree[:1] in ("'", '"') and text.tree.endswith(text.tree[0])
        value = text.tree.strip("'\"") if is_quoted else text.tree
        draft.add_flag(text, f"{path}={value}", is_quoted)


def _referenced_text(draft: Draft, reference: Source, namespace: str | None) -> Source | None:
    """A Secret is never read, so that no message can quote it."""
    if reference.text("kind") != "ConfigMap":
        return None
    config_map = find_object(draft, "ConfigMap", reference.text("name"), namespace)
    text = config_map.at(("data", reference.text("valuesKey") or "values.yaml")) if config_map else None
    return text if text and isinstance(text.tree, str) else None
