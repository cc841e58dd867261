"""Under `rollout`, a hook holds the nodes before an update writes anything that would reach them by itself."""

from collections.abc import Callable
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.kinds import SPEC_KINDS
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.fleet.labels import MIG_CONFIG
from pulumi_gpu_operator.gpu.resolve.layout_files import MIG_FILE, layouts_in

from .hooks import hooks, in_thread, once, value_of
from .objects import Draft
from .provider import ProviderCluster, object_identity


class NodeHolds:
    def __init__(self, config: Config, cluster: ProviderCluster, first: Callable[[], pulumi.Resource]) -> None:
        """`first` gives the install's first object, which proves the cluster before a Node is first labelled."""
        self._config, self._cluster, self._first = config, cluster, first
        self._hooks = hooks("rollout", self._before_change) if "rollout" in config.values else []
        self._witness: Tree = {}
        self._hold_once = once(self._hold)

    def precede(self, draft: Draft) -> None:
        if not self._hooks:
            return
        # A new operator, a new spec and new content can each change a driver's pod, and a label a node's layout.
        if draft.kind == "Node":
            draft.add(hooks=pulumi.ResourceHookBinding(before_create=self._hooks, before_update=self._hooks))
        elif draft.kind in ("Deployment", *SPEC_KINDS) or draft.holder:
            draft.add(hooks=pulumi.ResourceHookBinding(before_update=self._hooks))

    async def _before_change(self, args: pulumi.ResourceHookArgs) -> None:
        if await self._cluster.directory():
            return
        stored = pick(dict(args.old_outputs or {}), ("apiVersion", "kind", "metadata"))
        self._witness = stored or object_identity(self._first())
        await self._hold_once()

    async def _hold(self) -> None:
        from pulumi_gpu_operator.cluster.rollout.controls import prepare_update

        connection = await self._cluster.connection_for_writing(self._witness)
        await in_thread(prepare_update, connection, await self._layouts(), await self._layout_labels())

    async def _layouts(self) -> dict[str, Any] | None:
        """None where the file is someone else's."""
        values = self._config.values
        if (text := get(values, MIG_FILE.path)) is not None:
            return layouts_in(await value_of(text), MIG_FILE)
        return {} if get(values, "migManager.config.name") in (None, "", MIG_FILE.built_in) else None

    async def _layout_labels(self) -> dict[str, str | None]:
        labels = {
            name: pool["labels"].get(MIG_CONFIG)
            for pool in self._config.values.get("pools", [])
            for name in pool.get("nodeNames", [])
        }
        return dict(await value_of(labels) or {})
