"""Helmfile's releases. Its Go templates are not run."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.source import Source

from .files import joined
from .go_templates import MASK, first_control_line
from .install import Context, Draft, Install
from .set_flags import typed
from .umbrella import add_local_chart

_TEMPLATE = rf"\{{\{{|{MASK}|\Aref\+"
_PATCHES = ("jsonPatches", "strategicMergePatches", "transformers", "postRenderer", "inherit", "setTemplate")


def read(context: Context, helmfile: Source, data: bytes = b"") -> Iterator[Install]:
    """`data` is the file before `masked`."""
    control_line = first_control_line(data)
    for release in helmfile.items("releases"):
        draft = Draft(context, "helmfile", release, release.text("name") or "", _TEMPLATE)
        if release.text("installed") == "false" or not _add_chart(draft, release):
            continue
        draft.fact("namespace", release.at("namespace"))
        draft.fact("releaseName", release.at("name"))
        if cluster := release.text("kubeContext") or helmfile.text("helmDefaults.kubeContext"):
            draft.depends_on(cluster.encode())
        _add_values(draft, release)
        draft.not_applied(*map(release.at, _PATCHES), helmfile.at("helmDefaults.postRenderer"))
        for switch in (release.at("installed"), release.at("condition")):
            if switch.text(()) and switch.text(()) != "true":
                draft.unknown_value(switch)
        if control_line:
            draft.unknown_value(Source(None, helmfile.file, control_line))
        yield draft.finish()


def _add_chart(draft: Draft, release: Source) -> bool:
    chart = draft.known_text(release.at("chart"))
    if chart and add_local_chart(draft, release.at("chart"), joined(draft.folder, chart)):
        return True
    draft.fact("version", release.at("version"))
    if chart is None or chart.startswith((".", "/")):
        draft.elsewhere(release.at("chart"), "This chart was not found, so its own values are not read.")
    return draft.context.is_chart(chart or release.text("name"))


def _add_values(draft: Draft, release: Source) -> None:
    for entry in (*release.items("valuesTemplate"), *release.items("values")):
        path = entry.text(())
        if path is None:
            draft.add_values(entry)
        elif path.endswith(".gotmpl") and b"{{" in (draft.read(joined(draft.folder, path)) or b""):
            draft.unknown_value(entry)
        else:
            draft.add_reference(entry)
    for secret in release.items("secrets"):
        draft.elsewhere(secret, "These values are encrypted, and are not read.")
    for key in ("set", "setString"):
        for entry in release.items(key):
            if entry.text("file"):
                draft.add_setting(entry, entry.at("name"), UNKNOWN)
            elif items := entry.items("values"):
                texts = (item.text(()) or "" for item in items)
                draft.add_setting(entry, entry.at("name"), [typed(text, key == "setString") for text in texts])
            elif entry.text("value"):
                # Helmfile skips an empty value, and escapes any other, so commas and braces are only text.
                draft.add_setting(entry, entry.at("name"), typed(entry.text("value") or "", key == "setString"))
