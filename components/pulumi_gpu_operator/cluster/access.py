"""A kubeconfig's cluster and user entries, as types. The field names are kubectl's."""

from typing import Any, TypeVar

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, ValidationError, model_validator

from pulumi_gpu_operator.core.tree import Tree, dotted, without_empty

from .kubeconfig import undetermined


class Entry(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), coerce_numbers_to_str=True, defer_build=True, frozen=True
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, entry: object) -> object:
        return without_empty(entry) if isinstance(entry, dict) else entry


class Extension(Entry):
    name: str = ""
    extension: Any = None


class Cluster(Entry):
    server: str = Field(pattern="^https?://")
    certificate_authority: str = ""
    certificate_authority_data: Base64Bytes = b""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    disable_compression: bool = False
    extensions: list[Extension] = []


class Variable(Entry):
    name: str
    value: str = ""


class Plugin(Entry):
    command: str
    args: list[str] = []
    env: list[Variable] = []
    api_version: str = Field(default="client.authentication.k8s.io/v1beta1", alias="apiVersion")
    install_hint: str = Field(default="", alias="installHint")
    provide_cluster_info: bool = Field(default=False, alias="provideClusterInfo")


class User(Entry):
    token: str = ""
    token_file: str = Field(default="", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: Base64Bytes = b""
    client_key: str = ""
    client_key_data: Base64Bytes = b""
    plugin: Plugin | None = Field(default=None, alias="exec")
    auth_provider: Any = None
    as_user: str = Field(default="", alias="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


_E = TypeVar("_E", bound=Entry)


def parse(kind: type[_E], entry: Tree) -> _E:
    try:
        return kind.model_validate(entry)
    except ValidationError as error:
        # Only the place is named: the value may be a credential.
        place = dotted((kind.__name__.lower(), *error.errors()[0]["loc"]))
        undetermined(f"The kubeconfig cannot be used: `{place}` is missing or not valid.")
