"""The CRDs of an install: a digest in the state, whose hooks apply the schemas."""

from pathlib import Path
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.cluster.kinds import WORKLOAD_KINDS, is_custom
from pulumi_gpu_operator.core.tree import Tree, digest

from .hooks import before_change, deferred_list, hooks, in_thread, once
from .objects import AS_MANAGER, FORCE, Draft, register
from .provider import ProviderCluster, object_identity
from .stack_traces import without_stack_trace

WITNESS_KINDS = ("Namespace", "ServiceAccount")
"""These are made without waiting for the CRDs, so one of them can prove the cluster before the CRDs are written."""


class Crds:
    """Applies the CRDs once in an update, before the first object that needs them. `in_state` makes them resources."""

    def __init__(
        self, name: str, crds: CrdSet, cluster: ProviderCluster, in_state: bool, parent: pulumi.Resource
    ) -> None:
        self.witness: pulumi.Resource | None = None
        """An object that the provider made, set by the caller, which shows that we write to the same cluster."""
        self._crds, self._cluster, self._in_state = crds, cluster, in_state
        self._pending = False
        """Whether this is a preview of an update that will change the CRDs."""
        self._apply_once = once(self._apply)
        self._hooks = hooks("crds", self._before_change, in_preview=True)
        content = digest([crds.crds, crds.release, crds.adopt, in_state])
        summary = [*(crd["spec"]["names"]["kind"] for crd in crds.crds), content]
        opts = pulumi.ResourceOptions.merge(
            pulumi.ResourceOptions(
                parent=parent, hooks=before_change(self._hooks), depends_on=cluster.settings_dependency()
            ),
            pulumi.ResourceOptions(depends_on=deferred_list(lambda: [self.witness] if self.witness else [])),
        )
        with without_stack_trace():
            self._step = pulumi.Stash(f"{name}-crds", input=" ".join(summary), opts=opts)
        self._resources: list[pulumi.Resource] = [self._step]
        if in_state:
            self._resources += [self._register_patch(name, crd, parent) for crd in crds.stamped()]

    def _register_patch(self, name: str, crd: Tree, parent: pulumi.Resource) -> pulumi.Resource:
        # A patch, since a CRD outlives the stack and a plain create fails where it exists.
        draft = Draft(crd, pulumi.ResourceOptions(parent=parent, retain_on_delete=True), patch=True)
        draft.annotate({"pulumi.com/waitFor": "condition=Established", **AS_MANAGER})
        if self._crds.adopt:
            draft.annotate(FORCE)
        return register(f"{name}-{crd['metadata']['name']}", draft)

    def precede(self, draft: Draft) -> None:
        """Holds back an object that needs the CRDs."""
        if draft.kind in WORKLOAD_KINDS or is_custom(draft.manifest):
            # A new object applies them too, though their digest is unchanged: the cluster may have lost them.
            draft.add(depends_on=self._resources, hooks=pulumi.ResourceHookBinding(before_create=self._hooks))
        if is_custom(draft.manifest) and pulumi.runtime.is_dry_run():
            # An unknown input keeps the provider from trying new fields against the old CRD. It is a top-level
            # input because the SDK leaves those out when they are None, whereas a null annotation would be sent.
            draft.manifest = {**draft.manifest, "awaitsCrds": self._step.urn.apply(self._unknown_while_pending)}

    def _unknown_while_pending(self, _: str) -> Any:
        return pulumi.UNKNOWN if self._pending else None

    async def _before_change(self, args: pulumi.ResourceHookArgs) -> None:
        if pulumi.runtime.is_dry_run():
            if args.type == self._step.pulumi_resource_type:
                self._pending = True
        elif not self._in_state:
            await self._apply_once()

    async def _apply(self) -> None:
        if directory := await self._cluster.directory():
            self._crds.write(Path(directory))
            return
        assert self.witness
        connection = await self._cluster.connection_for_writing(object_identity(self.witness))
        for finding in await in_thread(self._crds.apply, connection):
            pulumi.log.warn(str(finding), self._cluster.component)
