"""Terraform's `helm_release`, with the blocks of provider 2 or the lists of provider 3."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from tree_sitter import Node

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.formats.read.source import Source, deep_copy

from . import hcl
from .files import folder_of, joined
from .install import Context, Draft, Install
from .set_flags import typed
from .umbrella import add_local_chart

_SECRET_SETS = ("set_sensitive", "set_wo")


def read(context: Context, name: str, data: bytes) -> Iterator[Install]:
    body = hcl.parse(data, name)
    module = [each for each in context.files.names_in(folder_of(name)) if each.endswith(".tf")]
    files_with_locals = set()

    @cache
    def local_values() -> dict[str, tuple[str, Node]]:
        bodies = {name: body}
        for other in module:
            text = context.files.read(other) or b""
            if b"locals" in text and other != posixpath.normpath(name):
                files_with_locals.add(other)
                bodies[other] = hcl.parse(text, other)
        found: dict[str, tuple[str, Node]] = {}
        for file, each in bodies.items():
            for _, block in hcl.blocks(each, "locals"):
                found |= {key: (file, node) for key, node in hcl.attributes(block).items()}
        return found

    evaluator = hcl.Evaluator(name, lambda key: local_values().get(key))
    for labels, block in hcl.blocks(body, "resource", "helm_release"):
        release = evaluator.body(block)
        draft = Draft(context, "terraform", release, labels[-1])
        if release.text("count") == "0" or not _add_chart(draft, release, labels[-1]):
            continue
        draft.fact("namespace", release.at("namespace"))
        draft.fact("releaseName", release.at("name"))
        _add_values(draft, release.at("values"))
        _add_sets(draft, release, block, evaluator)
        _add_the_rest(draft, release, block)
        for override in (each for each in module if each.endswith("override.tf")):
            draft.depends_on(draft.read(override) or b"")
        draft.files |= files_with_locals
        yield draft.finish()


def _add_chart(draft: Draft, release: Source, label: str) -> bool:
    chart = release.at("chart")
    if add_local_chart(draft, chart, joined(draft.folder, chart.text(()) or "no chart")):
        return True
    draft.fact("version", release.at("version"))
    if chart.tree is UNKNOWN:
        draft.unknown_value(chart)
        return draft.context.is_chart(release.text("name"), label)
    return draft.context.is_chart(chart.text(()))


def _add_values(draft: Draft, values: Source) -> None:
    if not isinstance(values.tree, list | None):
        draft.unknown_value(values)
    for item in values.items(()):
        if isinstance(item.tree, hcl.FileContent):
            draft.add_reference(item)
        elif isinstance(item.tree, hcl.Encoded):
            draft.add_values(replace(item, tree=deep_copy(item.tree.tree, _without_calls)))
        else:
            draft.add_values(item)


def _without_calls(value: Any) -> Any:
    return UNKNOWN if isinstance(value, hcl.FileContent | hcl.Encoded) else value


def _add_sets(draft: Draft, release: Source, block: Node, evaluator: hcl.Evaluator) -> None:
    for key in ("set", "set_list", *_SECRET_SETS):
        entries = [*release.items(key), *(evaluator.body(body) for _, body in hcl.blocks(block, key))]
        if release.at(key).tree is UNKNOWN:
            draft.unknown_value(release.at(key))
        for entry in (replace(each, tree=deep_copy(each.tree, _without_calls)) for each in entries):
            if entry.tree is UNKNOWN:
                draft.unknown_value(entry)
            elif key in _SECRET_SETS or entry.at("value").tree is UNKNOWN:
                draft.add_setting(entry, entry.at("name"), UNKNOWN)
            elif key == "set_list":
                items = [
                    UNKNOWN if each.tree is UNKNOWN else typed(each.text(()) or "") for each in entry.items("value")
                ]
                draft.add_setting(entry, entry.at("name"), items)
            elif entry.text("type") == "literal":
                draft.add_setting(entry, entry.at("name"), entry.text("value") or "")
            else:
                draft.add_pair(entry, as_string=entry.text("type") == "string")


def _add_the_rest(draft: Draft, release: Source, block: Node) -> None:
    for _, body in hcl.blocks(block, "dynamic"):
        draft.unknown_value(Source(None, draft.file, hcl.line_of(body), ("dynamic",)))
    for _, body in hcl.blocks(block, "postrender"):
        draft.not_applied(Source(UNKNOWN, draft.file, hcl.line_of(body), ("postrender",)))
    draft.not_applied(release.at("postrender"))
    if release.text("reuse_values") == "true":
        draft.elsewhere(release.at("reuse_values"), "The values that the release already has are not known.")
    for key, expression in hcl.attributes(block).items():
        if key in ("count", "for_each", "provider"):
            draft.depends_on(hcl.text_of(expression).encode())
