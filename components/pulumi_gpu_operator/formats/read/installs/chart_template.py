"""An install in a template of the user's own chart, as in Argo CD's app of apps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.formats.read.documents import parse
from pulumi_gpu_operator.formats.read.source import Source

from .go_templates import MASK, first_control_line, masked
from .install import Context, Draft, Install, mentions
from .objects import READERS_BY_KIND, helm_installs


def read(context: Context, name: str, data: bytes) -> Iterator[Install]:
    kind = re.search(rf"(?m)^kind: *({'|'.join(READERS_BY_KIND)})\b".encode(), data)
    if not (kind and mentions(context.chart, data)):
        return
    installs: list[Install] = []
    # Many templates are not YAML until Helm has run them. The install is then unknown as a whole.
    with suppress(ConfigError):
        documents = parse(masked(data), name)
        context = replace(context, objects=documents, template=MASK)
        installs = [install for source in documents for install in helm_installs(context, source)]
    line = first_control_line(data)
    if installs and line is None:
        yield from installs
        return
    source = Source(None, name, line or data.count(b"\n", 0, kind.start()) + 1)
    draft = Draft(context, "template", source, context.chart)
    draft.unknown_value(source)
    unknown = draft.finish()
    yield from [replace(each, unresolved=(*each.unresolved, *unknown.unresolved)) for each in installs] or [unknown]
