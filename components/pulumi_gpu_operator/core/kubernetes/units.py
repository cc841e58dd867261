"""Quantities, durations and shares as numbers. Each raises NotKnown for a value that is unknown or malformed."""

import math
import re
from typing import Any

from pulumi_gpu_operator.core.deferred import NotKnown, known

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_SECONDS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}


def quantity(value: Any) -> float:
    """A Kubernetes quantity in its base unit: 0.5 for `500m`, 1024 for `1Ki`."""
    number, binary, decimal = _parts(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|([numkMGTPE]|[eE][-+]?\d+))?", value)
    if binary:
        return float(number) * float(1024 ** ("KMGTPE".index(binary) + 1))
    return float(f"{number}e{_DECIMAL.get(decimal, decimal[1:])}")


def seconds(duration: Any) -> float:
    """A Prometheus duration, such as `1m30s`."""
    (text,) = _parts(r"(0|(?:\d+(?:ms|[ywdhms]))*)", duration)
    return sum(float(count) * _SECONDS[unit] for count, unit in re.findall(r"(\d+)(ms|[ywdhms])", text))


def count_or_percent(value: Any) -> tuple[int, bool]:
    """The number, and whether it is a percentage."""
    number, sign = _parts(r"(\d{1,18})(%?)", value)
    return int(number), bool(sign)


def share_of(value: Any, total: int) -> int:
    """A count, or a percentage of the total, rounded up as Kubernetes rounds `maxUnavailable`."""
    number, is_percent = count_or_percent(value)
    return math.ceil(number * total / 100) if is_percent else number


def _parts(pattern: str, value: Any) -> tuple[str, ...]:
    if not (match := re.fullmatch(pattern, str(known(value)))):
        raise NotKnown
    return match.groups("")
