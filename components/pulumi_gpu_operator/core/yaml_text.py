"""Writes YAML that every parser reads the same way."""

import re
from typing import Any

import yaml


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, value: str) -> yaml.ScalarNode:
    style = None
    if "\n" in value:
        style = "|"
    elif re.fullmatch(r"[yYnN]|[-+]?(0[oOxXbB]\w+|[\d._]+([eE][-+]?\d+)?)", value):
        # Go's parsers, which Kubernetes and Helm use, read more words as booleans and numbers than PyYAML does.
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", value, style)


_Dumper.add_representer(str, _text)


def dump_yaml(*documents: Any, compact: bool = False) -> str:
    """With `compact`, a map or list of scalars takes one line."""
    flow = None if compact else False
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=-1, default_flow_style=flow
    )
