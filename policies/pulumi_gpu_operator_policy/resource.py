"""A resource as the engine sends it, decoded on first use."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.tree import Tree, scalars_in
from pulumi_gpu_operator.formats.read.source import Source

# Pulumi's wire format: the key that marks a special value, the mark of a secret, and an unknown of each type.
SIGNATURE, SECRET = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"
UNKNOWNS = {
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
}
OURS = "gpuop:index:"


@dataclass(eq=False)
class Resource:
    urn: str
    type: str
    name: str
    encoded: Any = field(repr=False)
    """A protobuf Struct."""
    provider: str = ""
    parent: str = ""
    dependencies: tuple[str, ...] = ()
    property_dependencies: Any = field(default_factory=dict, repr=False)
    shows_secrets: bool = True

    @classmethod
    def of(cls, message: Any) -> "Resource":
        return cls(message.urn, message.type, message.name, message.properties, message.provider.urn)

    @classmethod
    def in_stack(cls, message: Any) -> "Resource":
        resource = cls.of(message)
        resource.parent, resource.dependencies = message.parent, tuple(message.dependencies)
        resource.property_dependencies = message.propertyDependencies
        return resource

    @cached_property
    def properties(self) -> Tree:
        return {key: _decoded(value, self.shows_secrets) for key, value in self.encoded.fields.items()}

    @property
    def source(self) -> Source:
        """Its properties as an input, so that a finding in them has the URN as its `file`."""
        return Source(self.properties, self.urn)

    @cached_property
    def kind(self) -> str:
        """The kind of a Kubernetes object or of a patch to one, and empty for any other resource."""
        package, _, name = self.type.split(":", 2) if self.type.count(":") > 1 else ("", "", "")
        return name.removesuffix("Patch") if package == "kubernetes" else ""

    @property
    def is_patch(self) -> bool:
        return self.type.endswith("Patch")

    def is_inside(self, type_prefix: str | tuple[str, ...]) -> bool:
        """Whether a component of such a type made it."""
        return any(part.startswith(type_prefix) for part in self.urn.split("::")[2].split("$")[:-1])

    def mentions(self, *words: str) -> bool:
        """Whether a key or a value holds one of the words. It is far quicker than decoding."""
        encoded = self.encoded.SerializeToString()
        return any(word.encode() in encoded for word in words)

    @property
    def has_unknowns(self) -> bool:
        return any(value is UNKNOWN for _, value in scalars_in(self.properties))


def _decoded(value: Any, shows_secrets: bool) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return UNKNOWN if value.string_value in UNKNOWNS else value.string_value
        case "number_value":
            return int(value.number_value) if value.number_value.is_integer() else value.number_value
        case "bool_value":
            return value.bool_value
        case "list_value":
            return [_decoded(item, shows_secrets) for item in value.list_value.values]
        case "struct_value":
            fields = value.struct_value.fields
            if SIGNATURE in fields and fields[SIGNATURE].string_value == SECRET:
                return _decoded(fields["value"], shows_secrets) if shows_secrets else UNKNOWN
            # Sorted, since protobuf keeps no order and findings should not change between runs.
            return {key: _decoded(fields[key], shows_secrets) for key in sorted(fields) if key != SIGNATURE}
    return None
