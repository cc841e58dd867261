"""The cluster that a component's Kubernetes provider points at, for the work that the provider cannot do."""

from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.connection import Connection, connect
from pulumi_gpu_operator.cluster.kubeconfig import NO_CLUSTER, Target
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, digest, get, pick

from .hooks import in_thread, once, value_of
from .provider_identity import identity_of, is_replaced
from .pulumi_internals import await_optional_output, mocked, registered

_SETTINGS = ("kubeconfig", "context", "cluster", "clusterIdentifier", "renderYamlToDirectory", "deleteUnreachable")
_WAYS_OUT = (
    "Give the provider a `kubeconfig` and `context` (`kubernetes:kubeconfig` for the default one),"
    " or use the provider alone: set `manage.crdsInState` true, and `wait.enabled` and `guard.enabled` false."
)


class ProviderCluster:
    """Reads nothing until a method is awaited, so it can be made before its component is registered."""

    def __init__(self, component: pulumi.Resource) -> None:
        self.component = component
        self.settings = once(self._read_settings)
        """Awaits the provider's settings by name, or None in a preview that does not know them yet."""
        self._connection = once(self._connect)

    def provider(self) -> pulumi.ProviderResource | None:
        """The component's Kubernetes provider, or None for the default one."""
        return self.component.get_provider("kubernetes:core/v1:Namespace")

    def settings_dependency(self) -> Any:
        """For `depends_on`: holds a resource until the provider's settings are read, as its hook cannot wait."""
        return [] if mocked() else pulumi.Output.from_input(self._settings_read())

    async def _settings_read(self) -> list[pulumi.Resource]:
        await self.settings()
        return []

    async def identity(self) -> Any:
        """Where the provider points, as digests for the state. UNKNOWN in a preview that lacks its settings."""
        settings = None if mocked() else await self.settings()
        return pulumi.UNKNOWN if settings is None else identity_of(settings)

    async def moved_from(self, was: Tree, witness: Any) -> str | None:
        """Says why, if the update would replace the install or reach another cluster.

        `was` is what `identity` gave at the last update, and `witness` is an object that the provider made then.
        """
        now = await self.identity()
        if now is pulumi.UNKNOWN or "renders" in was:
            return None
        if is_replaced(was, now):
            return (
                f"The Kubernetes provider is replaced (change {digest([was, now])}), which deletes the install and"
                " makes it again. If the cluster is the same, first give the provider a `clusterIdentifier`."
            )
        # A provider follows its kubeconfig's current context to another cluster without a word.
        seen = await value_of(witness)
        if get(seen, "metadata.uid") and (connection := await self.connection()):
            return await _missing_witness(connection, seen)
        return None

    async def directory(self) -> str | None:
        """Where the provider writes YAML in place of applying it."""
        return get(await self.settings(), "renderYamlToDirectory") or None

    async def connection(self) -> Connection | None:
        """A connection for reading. None in render mode, and in a preview that lacks the provider's settings."""
        return await self._connection()

    async def connection_for_writing(self, witness: Tree) -> Connection:
        """A connection for writing. Refuses unless the server has `witness`, an object that the provider made."""
        connection, seen = await self.connection(), await value_of(witness)
        assert connection, "only an update of a real cluster writes"
        if missing := await _missing_witness(connection, seen):
            fix = f"If the object was deleted, run `pulumi refresh`. {_WAYS_OUT}"
            raise refusal(Finding("other-cluster", "error", (), f"{missing} Nothing was written to it.", fix))
        return connection

    async def _connect(self) -> Connection | None:
        if (settings := await self.settings()) is None or await self.directory():
            return None
        try:
            return await in_thread(connect, Target(settings["kubeconfig"], settings["context"], settings["cluster"]))
        except ConfigError as error:
            message = f"The Kubernetes provider's cluster cannot be determined. {error.findings[0].message}"
            raise refusal(Finding(NO_CLUSTER, "error", (), message, _WAYS_OUT)) from None

    async def _read_settings(self) -> Any:
        if (provider := self.provider()) is None:
            return {key: pulumi.runtime.get_config(f"kubernetes:{key}") for key in _SETTINGS}
        # Read back from the engine: the SDK's Provider drops camelCase settings, and other languages send none.
        existing = pulumi.ResourceOptions(urn=await registered(provider))
        stored = pulumi.ProviderResource("kubernetes", "provider", dict.fromkeys(_SETTINGS), existing)
        settings = {key: await await_optional_output(getattr(stored, key)) for key in _SETTINGS}
        return None if pulumi.contains_unknowns(settings) else settings


async def _missing_witness(connection: Connection, seen: Tree) -> str | None:
    """A message if the server has no object with the name and UID of one that the provider made."""
    if get(await in_thread(connection.find, seen), "metadata.uid") == seen["metadata"]["uid"]:
        return None
    return (
        f"The server at {connection.server} does not have the {seen['kind']} `{seen['metadata']['name']}`"
        " that the provider made, so it may be another cluster."
    )


def object_identity(resource: Any) -> Tree:
    """The identity of a Kubernetes resource, from its outputs."""
    # Cut down at once: combining Outputs makes a task of every value in them, and managedFields has hundreds.
    metadata = resource.metadata.apply(lambda whole: pick(whole or {}, ("name", "namespace", "uid", "generation")))
    # A takeover may mark all the metadata secret for the sake of one annotation.
    return {"apiVersion": resource.apiVersion, "kind": resource.kind, "metadata": pulumi.Output.unsecret(metadata)}
