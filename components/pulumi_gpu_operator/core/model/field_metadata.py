"""What a field's annotation can say beyond its type."""

from enum import Enum
from importlib import import_module
from typing import Any, NamedTuple

from pydantic_core import CoreSchema, core_schema


class Since(NamedTuple):
    """The first release that has the field."""

    release: str


class Until(NamedTuple):
    """The last release in which the field does anything, or None if it does nothing in any."""

    release: str | None
    instead: str = ""


class Crd:
    """OpenAPI keywords that the CRD has beyond the field's type. A keyword set to None is left out of the CRD."""

    def __init__(self, *, since: str = "0", until: str = "999", required: bool | None = None, **keywords: Any) -> None:
        self.since, self.until, self.required, self.keywords = since, until, required, keywords


class Lazy(NamedTuple):
    """Stands for a settings class that is imported only when a value, or a walk through the model, needs it."""

    module: str
    name: str

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name)

    def __get_pydantic_core_schema__(self, *_: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(lambda value: self.load().model_validate(value))

    def __get_pydantic_json_schema__(self, _: CoreSchema, handler: Any) -> Any:
        return self.load().model_json_schema(mode=handler.mode)


class Flag(Enum):
    LOCAL = "This library acts on the field; NVIDIA's custom resources do not hold it."
    SENSITIVE = "Kept as a Pulumi secret, even when given as plain text."


LOCAL, SENSITIVE = Flag.LOCAL, Flag.SENSITIVE
ANY_TEXT = Crd(enum=None)
ATOMIC_LIST = Crd(**{"x-kubernetes-list-type": "atomic"})  # type: ignore[arg-type]
ATOMIC_MAP = Crd(**{"x-kubernetes-map-type": "atomic"})  # type: ignore[arg-type]


def cel(rule: str, message: str, since: str = "0") -> Crd:
    keywords: dict[str, Any] = {"x-kubernetes-validations": [{"rule": rule, "message": message}]}
    return Crd(since=since, **keywords)
