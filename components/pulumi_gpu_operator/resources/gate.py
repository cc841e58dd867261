"""Stops a deletion that would end GPU jobs or hit another cluster.

No hook can: `pulumi destroy` does not run the program, and a removed component registers none. So a component puts two
resources of our own around its others. The gate depends on them all, and is therefore deleted first, or refuses to be.
They all depend on the anchor, which is deleted last, and takes the nodes' labels with it.
"""

import base64
import json
import pickle
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
import pulumi.dynamic

from pulumi_gpu_operator.cluster.removal import Subject
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.tree import Tree, digest, pick

from .gate_providers import AnchorProvider, GateProvider
from .hooks import hooks
from .provider import ProviderCluster, object_identity
from .pulumi_internals import mocked, registered
from .stack_traces import without_stack_trace

_CHOSEN_IN_STACK = ("kubeconfig", "context", "cluster", "renderYamlToDirectory")
_DYNAMIC_PACKAGE = "pulumi-python"
_providers: WeakKeyDictionary[pulumi.Resource, pulumi.ProviderResource] = WeakKeyDictionary()
"""By stack: with the Automation API, one process runs many programs."""


class _Anchor(pulumi.dynamic.Resource, module="gpuop", name="Anchor"):
    pass


class _Gate(pulumi.dynamic.Resource, module="gpuop", name="Gate"):
    pass


_KINDS = {"Anchor": (_Anchor, AnchorProvider), "Gate": (_Gate, GateProvider)}


class Gates:
    """Registers the anchor at once. Make the component's resources depend on it, and then call `close`."""

    served_by_plugin = False
    """Whether this process is the plugin for other languages, which is then the provider of both."""

    def __init__(
        self,
        component: pulumi.Resource,
        access: Any,
        layout: Any,
        node_labels: Mapping[str, Tree] | None = None,
        after: Any = None,
    ) -> None:
        """`layout` is the settings whose change replaces a watched resource. `access` comes from `access_of`."""
        self._component, self._name = component, component.pulumi_resource_name
        self._provider = self.start_provider()
        self._shared = {
            "owner": owner_of(component),
            "access": pulumi.Output.secret(_as_json(access)),
            "layout": when_resolved(digest, layout),
        }
        self._labels = _as_json(dict(node_labels or {}))
        self._subject: Any = None
        self.is_new = False
        """Whether this update creates the anchor. Known once the anchor is registered."""
        noting = pulumi.ResourceHookBinding(before_create=hooks("anchor", self._note_new, in_preview=True))
        props = {**self._shared, "labels": self._labels}
        self.anchor = self._register("Anchor", "anchor", props, pulumi.ResourceOptions(hooks=noting, depends_on=after))

    @classmethod
    def start_provider(cls) -> pulumi.ProviderResource | None:
        """Every object waits for the anchor, and so for this process. Call it early, and it starts during the rules."""
        return None if cls.served_by_plugin or mocked() else _dynamic_provider()

    def close(
        self, after: Any, watched: Any, *, protects_jobs: bool, revision: Any = None, **facts: Any
    ) -> pulumi.Resource:
        """Registers the gate, which also stops the replacement of `watched`. `facts` are more fields of `Subject`.

        Either list of resources may be an Output. The gate's output `reached` is its last written `revision`.
        """
        stack = f"{pulumi.get_project()}/{pulumi.get_stack()}"
        subject = asdict(Subject(self._name, stack, protects_jobs)) | facts
        if subject["nic_resources"] == []:
            # Without the Network Operator, the state says nothing of it.
            del subject["nic_resources"], subject["stops_nic_upgrades"]
        self._subject = _as_json(subject)
        own = {"labels": self._labels, "revision": revision, "reached": None}
        return self._gate("gate", after, pulumi.Output.from_input(watched), own)

    def close_again(self, after: list[pulumi.Resource]) -> pulumi.Resource:
        """A second gate, for resources that come after the first. That one is there even if these have failed."""
        return self._gate("last-gate", after, pulumi.Output.from_input([]), {})

    def await_nic_drivers(self, after: list[pulumi.Resource], namespace: Any) -> pulumi.Resource:
        """A gate between the Network Operator and its policies, whose deletion waits for their driver pods to end."""
        props = {**self._shared, "ids": "", "watches": "", "nicNamespace": namespace}
        return self._register("Gate", "network-drivers-gate", props, pulumi.ResourceOptions(depends_on=after))

    def _gate(self, purpose: str, after: Any, watched: pulumi.Output[Any], own: Tree) -> pulumi.Resource:
        props = {
            **self._shared,
            **own,
            "subject": self._subject,
            "ids": watched.apply(lambda resources: when_resolved(digest, [each.id for each in resources])),
            # Depends on the same resources as `ids`, but is known in every preview.
            "watches": watched.apply(lambda resources: when_resolved(lambda _: "", [each.urn for each in resources])),
        }
        return self._register("Gate", purpose, props, pulumi.ResourceOptions(depends_on=after))

    @without_stack_trace()
    def _register(self, kind: str, purpose: str, props: Tree, own: pulumi.ResourceOptions) -> pulumi.Resource:
        """Each form has the other's type as an alias, so a stack may change its language."""
        name, (resource_class, provider_class) = f"{self._name}-{purpose}", _KINDS[kind]
        in_plugin, in_python = f"gpuop:index:{kind}", f"{_DYNAMIC_PACKAGE}:dynamic/gpuop:{kind}"
        shared = pulumi.ResourceOptions(
            parent=self._component,
            provider=self._provider,
            additional_secret_outputs=["access"],
            aliases=[pulumi.Alias(type_=in_python if self.served_by_plugin else in_plugin)],
        )
        options = pulumi.ResourceOptions.merge(shared, own)
        if not self.served_by_plugin:
            return resource_class(provider_class(), name, props, options)
        # What the dynamic provider would need to delete it.
        pickled = base64.b64encode(pickle.dumps(provider_class())).decode()
        return pulumi.CustomResource(in_plugin, name, {**props, "__provider": pickled}, options)

    async def _note_new(self, _: pulumi.ResourceHookArgs) -> None:
        self.is_new = True


def owner_of(component: pulumi.Resource) -> pulumi.Output[str]:
    """The component's URN as a bare value. `component.urn` would make a child depend on its siblings."""
    return pulumi.Output.from_input(registered(component))


def access_of(cluster: ProviderCluster) -> Any:
    """The fields of `Access`, from the Kubernetes provider's settings. None where it only renders YAML."""

    async def read() -> Any:
        if mocked() or await cluster.directory():
            return None
        if (settings := await cluster.settings()) is None:
            return pulumi.UNKNOWN
        fields = {key: settings.get(key) for key in ("kubeconfig", "context", "cluster")}
        return fields | {"delete_unreachable": settings.get("deleteUnreachable")}

    return pulumi.Output.from_input(read())


def cluster_is_chosen(component: pulumi.Resource) -> bool:
    """Whether the user has chosen a cluster, by a provider or in the stack's configuration."""
    in_stack = any(pulumi.runtime.get_config(f"kubernetes:{key}") for key in _CHOSEN_IN_STACK)
    return in_stack or ProviderCluster(component).provider() is not None


def _as_json(value: Any) -> Any:
    """One string, since the engine's cost grows with the number of values in the state."""
    return when_resolved(partial(json.dumps, sort_keys=True, separators=(",", ":")), value)


def _dynamic_provider() -> pulumi.ProviderResource:
    """One for the whole program, since each is a process. The default one would copy all stack config to the state."""
    stack = pulumi.runtime.get_root_resource()
    assert stack
    if stack not in _providers:
        _providers[stack] = pulumi.ProviderResource(_DYNAMIC_PACKAGE, "gpuop")
    return _providers[stack]


def witness_of(resource: pulumi.Resource) -> Tree:
    """Without the generation, so that the gate changes only when the object is made anew."""
    seen = object_identity(resource)
    return seen | {"metadata": seen["metadata"].apply(lambda metadata: pick(metadata, ("name", "namespace", "uid")))}
