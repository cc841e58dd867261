"""What `onDestroy` asks for, done once the component's children have gone."""

from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.cleanup import prune_nodes
from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get

from .hooks import in_thread, once, value_of
from .provider import ProviderCluster
from .pulumi_internals import mocked


class Cleanup:
    def __init__(self, name: str, config: Config, crds: CrdSet, cluster: ProviderCluster) -> None:
        self._name, self._config, self._crds, self._cluster = name, config, crds, cluster
        self._witness: Any = None
        self._connection = once(self._prove)
        self._wanted = any((config["onDestroy"] or {}).values()) and not mocked()

    def options(self, opts: pulumi.ResourceOptions | None) -> pulumi.ResourceOptions:
        # The state records the hook's name, so it must be the same in every run, and as distinct as the URN.
        # A parent in another language has no type.
        name = f"{getattr(opts and opts.parent, 'pulumi_resource_type', '')}/{self._name}-on-destroy".lstrip("/")
        hooks: list[Any] = [pulumi.ResourceHook(name, self._run)] if self._wanted else []
        bound = pulumi.ResourceHookBinding(after_delete=hooks)
        return pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(hooks=bound))

    def prove_with(self, witness: Tree | None) -> None:
        """Proves the cluster while the program runs: by the time of the hook, the witness is deleted."""
        self._witness = witness
        if witness and self._wanted and not pulumi.runtime.is_dry_run():
            proving: Any = self._connection()
            pulumi.Output.from_input(proving)

    async def _prove(self) -> Connection | None:
        # A destroy that runs the program makes nothing, so the witness may not exist.
        if await self._cluster.directory() or not get(await value_of(self._witness), "metadata.uid"):
            return None
        return await self._cluster.connection_for_writing(self._witness)

    async def _run(self, _: pulumi.ResourceHookArgs) -> None:
        if await self._cluster.directory():
            return
        config = self._config
        if (connection := await self._connection()) is None:
            pulumi.log.warn("`onDestroy` did nothing: no object of this install was left to prove the cluster by.")
            return
        if config["onDestroy.pruneNodeLabels"]:
            operator, nfd = config["policyKind"] != "none", bool(config["nfd.enabled"])
            count = await in_thread(lambda: prune_nodes(connection, operator=operator, nfd=nfd))
            pulumi.log.info(f"Pruned the labels of {count} node(s).")
        if config["onDestroy.deleteCrds"] and (left := await in_thread(self._crds.delete, connection)):
            pulumi.log.warn(f"Kept the CRDs that still have objects: {', '.join(left)}.")
