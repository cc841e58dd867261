"""Adopts the objects that exist, and creates the rest."""

from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.connection import identity
from pulumi_gpu_operator.cluster.takeover import (
    CHECKSUM,
    hand_over,
    helm_record_advice,
    is_ours,
    mounted_config_maps,
    same_configuration,
)
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, pick, put

from .hooks import hooks, in_thread, once, value_of
from .objects import AS_MANAGER, DATA, FORCE, Draft, immutable, place
from .provider import ProviderCluster, as_seen
from .pulumi_internals import mocked

# The provider takes a difference here for a replacement, which an import cannot be. The next update makes it.
_REPLACING = {"ConfigMap": DATA, "Secret": (*DATA, "type"), "Service": ("spec.clusterIP",)}


class Takeover:
    """Imports each object, since from provider 4.29 a create fails where the object exists."""

    def __init__(self, config: Config, cluster: ProviderCluster) -> None:
        self._config, self._cluster = config, cluster
        self._drafts: list[Draft] = []
        self._survey = once(self._look)

    def adopt(self, draft: Draft) -> None:
        if mocked() or (draft.patch and not draft.holder):
            return
        if draft.holder:
            witness = as_seen(draft.holder)
            bound = hooks("takeover", lambda _: self._hand_over(witness, draft.manifest))
            draft.add(hooks=pulumi.ResourceHookBinding(before_create=bound))
            return
        if not draft.holds:
            draft.annotate(FORCE | AS_MANAGER)
            bound = hooks("takeover", lambda args: self._hand_over(dict(args.old_outputs or {}), draft.manifest))
            draft.add(hooks=pulumi.ResourceHookBinding(before_update=bound))
        index = len(self._drafts)
        self._drafts.append(draft)
        # Whether the object exists is known only later, and a transform is the one place that can wait for it.
        draft.add(transforms=[lambda args: self._transform(index, args)])

    async def _look(self) -> list[Tree | None]:
        """Every object as it is before this update has touched any."""
        if (connection := await self._cluster.connection()) is None:
            return [None] * len(self._drafts)
        namespace = await value_of(self._config.values["namespace"])
        if namespace and (
            advice := await in_thread(helm_record_advice, connection, self._config["releaseName"], namespace)
        ):
            pulumi.log.warn(advice)
        places = [await value_of(place(draft.manifest)) for draft in self._drafts]
        return await in_thread(lambda: [connection.find(like) if like else None for like in places])

    async def _transform(self, index: int, args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
        if (live := (await self._survey())[index]) is None:
            return None
        props: Any = args.props
        if get(live, CHECKSUM) and get(props, CHECKSUM) and await self._reads_the_same(live):
            # NFD's chart hashes the text of a template into its pods, which no other renderer can match.
            put(props, CHECKSUM, get(live, CHECKSUM))
        if live["kind"] == "NVIDIADriver" and immutable(live["spec"]) == immutable(props["spec"]):
            # The live driver may only have left a default out.
            args.opts.replace_on_changes = None
        if not is_ours(live):
            _, kind, name, namespace = identity(live)
            args.opts.import_ = f"{namespace}/{name}" if namespace else name
            args.opts.ignore_changes = [*(args.opts.ignore_changes or []), *_REPLACING.get(kind, ())]
        return pulumi.ResourceTransformResult(props, args.opts)

    async def _reads_the_same(self, workload: Tree) -> bool:
        mounted = {("ConfigMap", name) for name in mounted_config_maps(workload)}
        pairs = zip(self._drafts, await self._survey(), strict=True)
        own = [(live, draft.manifest) for draft, live in pairs if live and identity(live)[1:3] in mounted]
        return all([same_configuration(live, await value_of(desired)) for live, desired in own])

    async def _hand_over(self, seen: Tree, desired: Tree) -> None:
        if await self._cluster.directory():
            return
        connection = await self._cluster.proven(pick(seen, ("apiVersion", "kind", "metadata")))
        if live := await in_thread(connection.find, await value_of(place(desired))):
            await in_thread(hand_over, connection, live, desired)
