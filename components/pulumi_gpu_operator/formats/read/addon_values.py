"""The strings that OKE's add-on arguments travel as."""

import base64
import json
import re
from typing import Any

from pulumi_gpu_operator.clouds.oke.addon_facts import Encoding
from pulumi_gpu_operator.core.embedded_yaml import MOST_BYTES, parse

_SWITCHES = {"true": True, "false": False}
_SPELLINGS = {word.lower(): word for word in ("Exists", "Equal", "NoSchedule", "PreferNoSchedule", "NoExecute")}
_MOST_DEPTH = 20


def decoded(text: str, encoding: Encoding) -> Any:
    """Raises a ValueError that says what was expected, and holds none of the text."""
    if len(text) > MOST_BYTES:
        raise ValueError("Is longer than the limit of 1 MiB.")
    if encoding == "switch":
        if text.lower() not in _SWITCHES:
            raise ValueError("Must be true or false.")
        return _SWITCHES[text.lower()]
    if encoding == "count":
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise ValueError("Must be a whole number.")
        return int(text)
    if encoding == "commas":
        return [part.strip() for part in text.split(",")]
    if encoding == "yaml":
        parsed = parse(text)
        if parsed.fault or not isinstance(parsed.tree, dict):
            raise ValueError(f"This {parsed.fault or 'is not a map'}.")
        return parsed.tree
    return _json(text) if encoding == "json" else text


def _json(text: str) -> Any:
    try:
        is_base64 = text != "null" and re.fullmatch(r"[A-Za-z0-9+/=\s]+", text)
        value = json.loads(base64.b64decode(text) if is_base64 else text)
    except (ValueError, RecursionError) as error:
        where = f": {error.msg.lower()} at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        raise ValueError(f"Must be JSON, in plain text or Base64{where}.") from None
    level = [value]
    for _ in range(_MOST_DEPTH):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        level = [inner for container in containers for inner in container]
    if level:
        raise ValueError(f"Is nested deeper than the limit of {_MOST_DEPTH} levels.")
    return value


def corrected_tolerations(tolerations: Any) -> list[Any] | None:
    """What was meant by tolerations written like Oracle's own example, which is invalid. None for any others."""
    if not isinstance(tolerations, list):
        return None
    corrected = [_corrected(each) if isinstance(each, dict) else each for each in tolerations]
    return corrected if corrected != tolerations else None


def _corrected(toleration: dict[str, Any]) -> dict[str, Any]:
    better = {
        key: _SPELLINGS.get(value.lower(), value) if key in ("operator", "effect") and isinstance(value, str) else value
        for key, value in toleration.items()
    }
    return better | {"operator": "Equal"} if better.get("operator") == "Exists" and better.get("value") else better
