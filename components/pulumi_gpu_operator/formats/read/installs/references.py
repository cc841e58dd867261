"""Finds the Kubernetes object that another one names."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import Source

from .install import Draft

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def is_kustomization(name: str) -> bool:
    return name.rpartition("/")[2] in KUSTOMIZATIONS


def find_object(draft: Draft, kind: str | None, name: str | None, namespace: str | None) -> Source | None:
    """Among the objects given, or else in the folder of the install. None unless exactly one matches."""
    if not (kind and name):
        return None

    def matching(objects: Iterable[Source]) -> list[Source]:
        named = (each for each in objects if _kind_and_name(each) == (kind, name))
        return [each for each in named if not namespace or each.text("metadata.namespace") in (None, namespace)]

    found = matching(draft.context.objects)
    if len(found) != 1 and draft.context.looks_beside:
        found = matching(_objects_beside(draft, name))
    if len(found) != 1:
        return None
    draft.files.add(found[0].file or draft.file)
    return found[0]


def _kind_and_name(source: Source) -> tuple[str | None, str | None]:
    return source.text("kind"), source.text("metadata.name")


def _objects_beside(draft: Draft, wanted: str) -> Iterator[Source]:
    for name in draft.context.files.names_in(draft.folder):
        data = draft.context.files.read(name) if name.endswith((".yaml", ".yml")) else None
        if data is None or wanted.encode() not in data.replace(b"\0", b""):
            continue
        # A broken neighbour leaves the reference unresolved, which is reported.
        with suppress(ConfigError):
            documents = parse(data, name)
            # Another version of the install's own file, as in `gpuop impact old.yaml new.yaml`.
            if name != draft.file and _kind_and_name(draft.source) in map(_kind_and_name, documents):
                continue
            for document in documents:
                if is_kustomization(name):
                    from .kustomize_tree import generated_config_maps

                    draft.files.add(name)
                    yield from generated_config_maps(document, draft.read)
                else:
                    yield document
