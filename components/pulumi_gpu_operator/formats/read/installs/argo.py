"""Argo CD's Application."""

import re
from collections.abc import Iterator

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.source import Source

from .files import joined
from .install import Context, Draft, Install
from .set_flags import whole_value
from .umbrella import add_local_chart

_OWN_CLUSTER = ("https://kubernetes.default.svc", "in-cluster")
_COMMIT_OR_TAG = re.compile(r"[0-9a-f]{7,40}|(.*[-/])?v?\d+\.\d+.*|refs/tags/.*")


def read(context: Context, application: Source) -> Iterator[Install]:
    draft = Draft(context, "argo", application, application.text("metadata.name") or "")
    if add_application(draft, application):
        yield draft.finish()


def add_application(draft: Draft, application: Source) -> bool:
    """Whether it installs our chart."""
    # Argo CD ignores `source` beside `sources`.
    sources = application.items("spec.sources") or [application.at("spec.source")]
    # A folder of manifests beside the chart often has its name, so charts are tried first.
    for source in sorted(sources, key=lambda each: not each.text("chart")):
        folder = _local_folder(draft, source, source.text("path"))
        if _add_chart(draft, source, folder):
            draft.fact("namespace", source.at("helm.namespace"), application.at("spec.destination.namespace"))
            draft.fact("releaseName", source.at("helm.releaseName"), application.at("metadata.name"))
            cluster = application.text("spec.destination.server") or application.text("spec.destination.name")
            if cluster and cluster not in _OWN_CLUSTER:
                draft.depends_on(cluster.encode())
            _add_files(draft, source.at("helm"), folder, sources)
            _add_inline_values(draft, source.at("helm"))
            return True
    return False


def _add_chart(draft: Draft, source: Source, folder: str | None) -> bool:
    is_chart = draft.context.is_chart
    if source.text("chart") or source.text("path") in (None, "."):
        is_values_only = source.text("ref") and not source.text("chart")
        if not folder and not is_values_only and is_chart(source.text("chart") or source.text("repoURL")):
            draft.fact("version", source.at("targetRevision"))
            return True
    if folder:
        is_ours = add_local_chart(draft, source.at("path"), folder)
        if is_ours:
            _add_revision(draft, source)
        return is_ours
    if not source.text("chart") and is_chart(source.text("path")):
        draft.elsewhere(source.at("path"), "This folder was not found, so its chart and values are not read.")
        return True
    return False


def _local_folder(draft: Draft, source: Source, path: str | None) -> str | None:
    """The folder that a path from a repository's root names, where exactly one is here."""
    if not path or (path == "." and source.text("repoURL") and draft.context.is_chart(source.text("repoURL"))):
        return None
    files = draft.context.files
    candidates = (joined(root, path) for root in files.roots(draft.file))
    folders = [folder for folder in candidates if files.names_in(folder)]
    return folders[0] if len(folders) == 1 else None


def _add_revision(draft: Draft, source: Source) -> None:
    """The files here are taken for those of a branch. They say nothing of a fixed commit or tag."""
    revision = source.text("targetRevision") or "HEAD"
    draft.depends_on(f"{source.text('repoURL')} {revision}".encode())
    if _COMMIT_OR_TAG.fullmatch(revision) or draft.is_unknown(revision):
        draft.elsewhere(
            source.at("targetRevision"), "Argo CD reads this revision, which may differ from the files here."
        )


def _add_files(draft: Draft, helm: Source, folder: str | None, sources: list[Source]) -> None:
    references = helm.items("valueFiles")
    names = [(each.text(()) or "").rpartition("/")[2] for each in references]
    missing = []
    for reference, name in zip(references, names, strict=True):
        is_given = names.count(name) == 1 and draft.add_loose_file(reference)
        if not is_given and not _add_file(draft, reference, folder, sources):
            missing.append(reference)
    # If none is here, they may all be in another repository.
    is_this_repository = bool(folder) or len(missing) < len(references)
    for reference in missing:
        path = draft.known_text(reference)
        is_plain_path = path and not re.search(r"[*?\[]|://", path)
        if not (helm.text("ignoreMissingValueFiles") == "true" and is_this_repository and is_plain_path):
            draft.elsewhere(reference)


def _add_file(draft: Draft, reference: Source, folder: str | None, sources: list[Source]) -> bool:
    path = draft.known_text(reference)
    if path is None:
        return False
    if not path.startswith(("$", "/")):
        # In a packaged chart, values.yaml holds the defaults.
        return draft.add_file(joined(folder, path)) if folder else path == "values.yaml"
    variable, _, from_root = path.partition("/")
    for source in sources:
        if f"${source.text('ref')}" == variable:
            _add_revision(draft, source)
    names = (joined(root, from_root) for root in draft.context.files.roots(draft.file))
    found = [name for name in names if draft.read(name) is not None]
    return len(found) == 1 and draft.add_file(found[0])


def _add_inline_values(draft: Draft, helm: Source) -> None:
    for part in (helm, helm.at("valueFiles"), helm.at("parameters")):
        if draft.is_unknown(part.tree):
            draft.unknown_value(part)
    if helm.at("valuesObject").tree is None:
        draft.add_values(helm.at("values"))
    else:
        draft.add_values(helm.at("valuesObject"))
        if helm.text("values"):
            draft.note("ignored-key", "warning", helm.at("values"), "Argo CD ignores this beside `valuesObject`.")
    # Helm applies every --set before any --set-string.
    for parameter in sorted(helm.items("parameters"), key=_is_string):
        value = parameter.at("value")
        if value.tree is UNKNOWN or (value.text(()) and not draft.known_text(value)):
            draft.add_setting(parameter, parameter.at("name"), UNKNOWN)
        else:
            draft.add_setting(parameter, parameter.at("name"), whole_value(value.text(()) or "", _is_string(parameter)))
    for parameter in helm.items("fileParameters"):
        draft.elsewhere(parameter)


def _is_string(parameter: Source) -> bool:
    return (parameter.text("forceString") or "").lower() == "true"
