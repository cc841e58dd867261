"""The class that all settings derive from."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from pulumi_gpu_operator.core.findings import refusal
from pulumi_gpu_operator.core.tree import Tree, map_scalars

from .errors import validation_findings
from .fields import SENSITIVE_TEXT, fields

_ACRONYMS = {"crd", "fs", "pci", "pid", "uid"}
_IRREGULAR = {"use_ocp_driver_toolkit": "use_ocp_driver_toolkit", "clique_id": "cliqueID"}


def camel_case(name: str) -> str:
    """A Python field name as NVIDIA spells it."""
    if name in _IRREGULAR:
        return _IRREGULAR[name]
    first, *rest = name.split("_")
    return first + "".join(word.upper() if word in _ACRONYMS else word.title() for word in rest)


class Model(BaseModel):
    """Frozen settings. A field left at None takes the release's default."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=camel_case,
        validate_by_name=True,
        hide_input_in_errors=True,
        defer_build=True,
        protected_namespaces=(),
    )

    # Hidden from type checkers, which derive the signature from the fields.
    if not TYPE_CHECKING:

        def __init__(self, /, **settings):
            try:
                super().__init__(**settings)
            except ValidationError as error:
                raise refusal(
                    *validation_findings(type(self), error, owner=type(self).__name__), also=(ValueError,)
                ) from None

        # Keeps pydantic from calling this for nested maps, so that all their mistakes are gathered.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler, /) -> CoreSchema:
        # A field's class builds its validator when a value needs it. Building them all takes longer than a check.
        return (
            core_schema.no_info_plain_validator_function(cls.model_validate) if handler.field_name else handler(source)
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler, /) -> Tree:
        return cls.model_json_schema(mode=handler.mode) if schema["type"] == "function-plain" else handler(schema)

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        """Builds the settings from nested maps, such as stack configuration, and reports all mistakes at once."""
        try:
            return cls.model_validate(tree)
        except ValidationError as error:
            raise refusal(*validation_findings(cls, error), also=(ValueError,)) from None

    def tree(self) -> Tree:
        """The settings as nested maps in camelCase, without those left at their default."""
        return {
            field.alias: map_scalars(value, lambda leaf: leaf.tree() if isinstance(leaf, Model) else leaf)
            for field in fields(type(self)).values()
            if (value := getattr(self, field.name)) is not None
        }

    def __repr_args__(self) -> Any:
        return [
            (field.name, SENSITIVE_TEXT if field.sensitive else value)
            for field in fields(type(self)).values()
            if (value := getattr(self, field.name)) is not None
        ]
