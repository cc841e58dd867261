"""Argo CD's ApplicationSet. The parameters that its generators spell out are filled in, and the rest are unknown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.tree import dotted, scalars_in
from pulumi_gpu_operator.formats.read.source import Block, Scalar, Source, deep_copy

from .argo import add_application
from .install import Context, Draft, Install

_TEMPLATE = r"\{\{"
_PARAMETER = re.compile(r"\{\{\s*\.?([\w.-]+)\s*\}\}")


def read(context: Context, source: Source) -> Iterator[Install]:
    name = source.text("metadata.name") or ""
    seen: set[str] = set()
    for generator in source.items("spec.generators") or [source.at("spec.generators")]:
        for parameters in _parameter_sets(generator):
            application = _filled(source.at("spec.template"), parameters)
            own_name = application.text("metadata.name") or "{{"
            draft = Draft(context, "argo", source, name if "{{" in own_name else own_name, _TEMPLATE)
            if not add_application(draft, application):
                if not (context.is_chart(name) and _has_templated_chart(application)):
                    continue
                draft.unknown_value(application.at("spec"))
            overrides = [settings.at("template") for _, settings in generator.entries(())]
            draft.not_applied(source.at("spec.templatePatch"), *overrides)
            install = draft.finish()
            # Generators whose parameters are all unknown give the same one.
            if repr(install) not in seen:
                seen.add(repr(install))
                yield install


def _parameter_sets(generator: Source) -> list[dict[str, str]]:
    if elements := generator.items("list.elements"):
        return [_flattened(element.tree) for element in elements]
    if parts := generator.items("matrix.generators"):
        # The API allows exactly two.
        first, second = _parameter_sets(parts[0]), _parameter_sets(parts[-1])
        if len(first) * len(second) > 1000:
            raise generator.unreadable("Makes more than the limit of 1,000 Applications.")
        return [right | left for left in first for right in second]
    if parts := generator.items("merge.generators"):
        # A later generator overrides the first for some clusters, and which those are is not known here.
        overrides = [pair for part in parts[1:] for each in _parameter_sets(part) for pair in each.items()]
        return [
            {key: value for key, value in base.items() if all(k != key or v == value for k, v in overrides)}
            for base in _parameter_sets(parts[0])
        ]
    values = next((settings.at("values").tree for _, settings in generator.entries(())), None)
    return [_flattened({"values": values})]


def _flattened(tree: Any) -> dict[str, str]:
    scalars = ((dotted(path), value) for path, value in scalars_in(tree) if isinstance(value, str | Scalar))
    return {key: value.text if isinstance(value, Scalar) else str(value) for key, value in scalars}


def _filled(template: Source, parameters: dict[str, str]) -> Source:
    def fill(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = _PARAMETER.sub(lambda match: parameters.get(match[1], match[0]), value)
        return Block.starting_at(text, value.line) if isinstance(value, Block) else text

    return replace(template, tree=deep_copy(template.tree, fill))


def _has_templated_chart(application: Source) -> bool:
    sources = [application.at("spec.source"), *application.items("spec.sources")]
    return any("{{" in (source.text("chart") or source.text("path") or "") for source in sources)
