"""Checks on single objects, for an update in which the component's own step could not vouch for the cluster.

That step does not run when the settings are those of a failed update, and after one it has lost its witness.
"""

from collections.abc import Callable

import pulumi

from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.gpu.predict.relabelling import Relabelling
from pulumi_gpu_operator.stack.decision import Live

from .applied import AppliedSettings
from .expectations import checking
from .hooks import before_change, hooks, in_thread, once, resource_of, value_of
from .live_guard import LiveGuard
from .objects import Draft, place
from .provider import ProviderCluster, object_identity


class SecondTry:
    def __init__(self, guard: LiveGuard, cluster: ProviderCluster, applied: AppliedSettings) -> None:
        self._guard, self._cluster, self._applied = guard, cluster, applied

    def checks_after(self, first: pulumi.Resource) -> Callable[[Draft], None]:
        """For the objects that depend on the install's first, whose recorded UID tells its cluster from any other."""
        prove = once(lambda: self._prove(object_identity(first)))

        async def check_cluster(args: pulumi.ResourceHookArgs) -> None:
            if not self._guard.has_vouched:
                with checking("that this is the install's cluster", resource_of(args)):
                    await prove()

        cluster_hooks = hooks("cluster", check_cluster)

        def adjust(draft: Draft) -> None:
            draft.add(hooks=before_change(cluster_hooks))
            if draft.kind == "Node":
                draft.add(hooks=before_change(hooks("relabel", lambda args: self._judge_labels(draft, args))))

        return adjust

    async def _prove(self, witness: Tree) -> None:
        if await self._cluster.connection():
            await self._cluster.connection_for_writing(witness)

    async def _judge_labels(self, draft: Draft, args: pulumi.ResourceHookArgs) -> None:
        """The node itself may differ from what the settings say of it, as after a hand edit."""
        if self._guard.has_vouched or draft.name in self._applied.accepted_nodes:
            return
        if (connection := await self._cluster.connection()) is None:
            return
        patch = await value_of(draft.manifest)
        with checking("the node's labels", resource_of(args)):
            node = await in_thread(connection.find, place(patch))
        before = get(node, "metadata.labels", {})
        written_earlier = get(await value_of(dict(args.old_inputs or {})), "metadata.labels", {})
        kept = {key: value for key, value in before.items() if key not in written_earlier}
        relabelling = Relabelling(patch["metadata"]["name"], before, kept | get(patch, "metadata.labels", {}))
        settled = await self._guard.settled()
        origin = "The node gets this change from a second try, `--target` or an undone hand edit."
        await self._guard.judge(settled, settled, Live(relabelling=relabelling), resource_of(args), origin)
