"""What the add-ons need done through Kubernetes itself: objects that they only name, and waits between them."""

import asyncio
import time
from dataclasses import replace
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.oke.addon_facts import VF_SHAPES
from pulumi_gpu_operator.cluster.kinds import is_custom
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, merge

from .cloud.sdk import sdk
from .gate import cluster_is_chosen
from .guard import Guard
from .hooks import before_change, hooks, in_thread, resource_of
from .objects import FORCE, Draft, exempt_content, register_objects
from .provider import ProviderCluster
from .readiness import DEFAULT_SECONDS, wait_for_gpus

_PAUSE_SECONDS = 2


class OkeCluster(pulumi.ComponentResource):
    """Parents the Kubernetes objects. With no provider chosen, it uses the add-ons' own cluster and no other."""

    def __init__(self, name: str, cluster_id: Any, guard: Guard, parent: pulumi.Resource) -> None:
        opts = pulumi.ResourceOptions(parent=parent, providers=_providers(name, cluster_id, parent))
        super().__init__("gpuop:index:OkeCluster", name, {}, opts)
        self._prefix, self._guard, self._cluster = name, guard, ProviderCluster(self)
        self._waits = guard.config["wait.enabled"] is not False
        self._seconds = guard.config["wait.timeoutSeconds"] or DEFAULT_SECONDS
        self.register_outputs({})

    def prepare(self, objects: dict[str, Tree]) -> list[pulumi.Resource]:
        # A patch changes in place already.
        content = VF_SHAPES not in objects
        made = register_objects(
            self._prefix, objects, self, adjustments=[exempt_content, _share_with_addon], content=content
        )
        return list(made.values())

    def add_extras(self, objects: dict[str, Tree], after: list[pulumi.Resource]) -> list[pulumi.Resource]:
        made = register_objects(f"{self._prefix}-extra", objects, self, after, adjustments=[self._await_kind])
        return list(made.values())

    def gpus_ready(self, revision: pulumi.Output[str]) -> pulumi.Resource:
        """A step that ends when the GPUs work. It is a before-hook, so after a failure the next update waits again."""
        opts = pulumi.ResourceOptions(parent=self, hooks=before_change(hooks("gpus-ready", self._wait_for_gpus)))
        return pulumi.Stash(f"{self._prefix}-gpus-ready", input=revision, opts=opts)

    async def _wait_for_gpus(self, args: pulumi.ResourceHookArgs) -> None:
        if (connection := await self._cluster.connection()) is None:
            return
        settled = await self._guard.settled()
        # The operator's own Deployment is Oracle's, to name and to watch.
        theirs = replace(settled.config, values=merge(settled.config.values, {"operator": {"enabled": False}}))
        await wait_for_gpus(connection, theirs, [settled], resource_of(args))

    def _await_kind(self, draft: Draft) -> None:
        """An add-on counts as created before its CRDs are served."""
        api_version, kind = draft.manifest["apiVersion"], draft.kind

        async def wait(_: pulumi.ResourceHookArgs) -> None:
            connection, deadline = await self._cluster.connection(), time.monotonic() + self._seconds
            while connection and not await in_thread(connection.serves, api_version, kind):
                if time.monotonic() > deadline:
                    message = f"The cluster does not serve {kind} of {api_version} after {self._seconds} seconds."
                    fix = "Check the kind's spelling, and that the add-on that defines it is on."
                    raise refusal(Finding("not-ready", "error", ("extraObjects",), message, fix))
                await asyncio.sleep(_PAUSE_SECONDS)

        if self._waits and is_custom(draft.manifest):
            draft.add(hooks=pulumi.ResourceHookBinding(before_create=hooks("kind-served", wait)))


def _providers(name: str, cluster_id: Any, parent: pulumi.Resource) -> list[pulumi.ProviderResource]:
    if cluster_is_chosen(parent):
        return []
    from pulumi_kubernetes import Provider

    access = sdk("oke").containerengine.get_cluster_kube_config_output(
        cluster_id=cluster_id, opts=pulumi.InvokeOptions(parent=parent)
    )
    return [Provider(name, kubeconfig=access.content, opts=pulumi.ResourceOptions(parent=parent))]


def _share_with_addon(draft: Draft) -> None:
    """The add-on may have made these already, and deleting a namespace would take the add-on with it."""
    if draft.kind == "Namespace" or draft.manifest["metadata"]["name"] == VF_SHAPES:
        draft.patch = True
        draft.annotate(FORCE)
        draft.add(retain_on_delete=True)
