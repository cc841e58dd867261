"""Registers rendered objects with the Kubernetes provider."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from itertools import groupby
from typing import Any, TypeAlias

import pulumi

from pulumi_gpu_operator.cluster.connection import MANAGER
from pulumi_gpu_operator.cluster.kinds import POLICY_KINDS, SPEC_KINDS, WORKLOAD_KINDS, is_custom
from pulumi_gpu_operator.core.deferred import is_output
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick, scalars_in

from .stack_traces import without_stack_trace

FORCE = {"pulumi.com/patchForce": "true"}
AS_MANAGER = {"pulumi.com/patchFieldManager": MANAGER}
DATA = ("data", "stringData", "binaryData")
_IMMUTABLE = {"driverType": "gpu", "usePrecompiled": False}
# The provider would wait for pods and quotas one object at a time. Readiness is judged once, at the end.
_AWAITED = (*WORKLOAD_KINDS, "Service", "ResourceQuota")
_RANKS = {"Namespace": 0, "CustomResourceDefinition": 0, "RoleBinding": 2, "ClusterRoleBinding": 2}


@dataclass
class Draft:
    """A resource about to be registered."""

    manifest: Tree
    opts: pulumi.ResourceOptions = field(default_factory=pulumi.ResourceOptions)
    patch: bool = False
    """Whether it manages only the fields that it names, on an object that it does not own."""
    holds: bool = False
    """Whether it is an empty object that a patch will fill."""
    holder: pulumi.Resource | None = None
    """For a patch that carries content, the resource that owns the object."""

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def name(self) -> Any:
        return self.manifest["metadata"]["name"]

    def annotate(self, annotations: Tree) -> None:
        self.manifest = merge(self.manifest, {"metadata": {"annotations": annotations}})

    def add(self, **options: Any) -> None:
        self.opts = pulumi.ResourceOptions.merge(self.opts, pulumi.ResourceOptions(**options))


Adjustment: TypeAlias = Callable[[Draft], None]


def register_objects(
    prefix: str,
    objects: dict[str, Tree],
    parent: pulumi.Resource,
    after: Iterable[pulumi.Resource] = (),
    *,
    adjustments: Sequence[Adjustment] = (),
    content: bool = True,
) -> dict[str, pulumi.Resource]:
    """Registers objects as `prefix-purpose`, each after what it needs, and returns them by purpose in that order.

    With `content`, a ConfigMap or Secret changes in place. Otherwise the provider replaces it, deleting first.
    """
    registered: dict[str, pulumi.Resource] = {}
    earlier = list(after)
    for _, purposes in groupby(sorted(objects, key=lambda key: _rank(objects[key])), lambda key: _rank(objects[key])):
        peers = {}
        for purpose in purposes:
            name = prefix if prefix.endswith(f"-{purpose}") else f"{prefix}-{purpose}"
            draft = Draft(objects[purpose], pulumi.ResourceOptions(parent=parent, depends_on=earlier))
            if content and _changes_in_place(draft.manifest):
                draft = _hold(name, draft, adjustments)
            peers[purpose] = register(name, draft, adjustments)
        registered |= peers
        earlier = list(peers.values())
    return registered


def register(name: str, draft: Draft, adjustments: Sequence[Adjustment] = ()) -> pulumi.Resource:
    # A bare resource: the SDK's classes cost more to import and to register, and send the same.
    for adjust in (_adapt_to_kind, *adjustments):
        adjust(draft)
    draft.add(version=_plugin_version())
    status = {"status": None} if draft.kind in POLICY_KINDS else {}
    inputs = _as_sent(draft.manifest) | status
    with without_stack_trace():
        return pulumi.CustomResource(token(draft.manifest, draft.patch), name, inputs, draft.opts)


def token(manifest: Tree, patch: bool = False) -> str:
    group_version = manifest["apiVersion"] if "/" in manifest["apiVersion"] else f"core/{manifest['apiVersion']}"
    return f"kubernetes:{group_version}:{manifest['kind']}{'Patch' if patch else ''}"


def place(manifest: Tree) -> Tree:
    """Only what identifies the object."""
    return {**pick(manifest, ("apiVersion", "kind")), "metadata": pick(manifest["metadata"], ("name", "namespace"))}


def immutable(spec: Tree) -> Tree:
    """The fields of an NVIDIADriver that cannot change, with their defaults."""
    return _IMMUTABLE | pick(spec, _IMMUTABLE)


def skip_provider_wait(draft: Draft) -> None:
    if draft.kind in _AWAITED:
        draft.annotate({"pulumi.com/skipAwait": "true"})


def exempt_content(draft: Draft) -> None:
    """From the component's `protect`, which would stop ordinary edits: they replace or drop these resources."""
    if draft.kind in ("ConfigMap", "Secret", "Node"):
        draft.add(protect=False)


def _as_sent(tree: Any) -> Any:
    """A copy, since a transformation may edit it in place. It has no nulls, which some providers send."""
    if isinstance(tree, list):
        return [_as_sent(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    sent = {key: _as_sent(value) for key, value in tree.items() if value is not None}
    if isinstance(sent.get("fieldRef"), dict):
        # The server adds it, and then sees a conflict with what an update that was killed has written.
        sent["fieldRef"].setdefault("apiVersion", "v1")
    return sent


def _adapt_to_kind(draft: Draft) -> None:
    if draft.kind == "Node":
        draft.patch = True
        draft.annotate(FORCE)
        # To delete a patch, the provider applies an empty one, which would bring back a Node that has gone.
        draft.add(retain_on_delete=True)
    elif draft.kind == "Namespace" and not draft.patch:
        # Deleting it would delete all that others have put in it.
        draft.add(retain_on_delete=True)
    elif draft.kind == "Secret":
        secret = {key: pulumi.Output.secret(data) for key, data in pick(draft.manifest, DATA).items()}
        draft.manifest = {**draft.manifest, **secret}
        draft.add(additional_secret_outputs=["data", "stringData"])
    elif draft.kind in SPEC_KINDS:
        # In the foreground, the operator would make the operands anew as fast as they were deleted.
        draft.annotate({"pulumi.com/deletionPropagationPolicy": "background"})
        # The operator ignores a second policy, and gives no driver to a node that two drivers select.
        draft.add(delete_before_replace=True)
    if draft.kind == "NVIDIADriver":
        # Always sent, so that spelling out a default replaces nothing. A `replacement_trigger` breaks transforms.
        draft.manifest = merge({"spec": _IMMUTABLE}, draft.manifest)
        draft.add(replace_on_changes=[f"spec.{key}" for key in _IMMUTABLE])


def _changes_in_place(manifest: Tree) -> bool:
    # A typed Secret cannot exist without its data.
    opaque = manifest["kind"] in ("ConfigMap", "Secret") and manifest.get("type", "Opaque") == "Opaque"
    return opaque and not manifest.get("immutable")


def _hold(name: str, draft: Draft, adjustments: Sequence[Adjustment]) -> Draft:
    """Registers the object empty, and returns a patch for the rest: the provider never replaces a patch."""
    opts = pulumi.ResourceOptions.merge(draft.opts, pulumi.ResourceOptions(ignore_changes=[*DATA, "type"]))
    empty = Draft(place(draft.manifest), opts, holds=True)
    # A transform gives both the same labels, and the holder must be able to change them first.
    empty.annotate(FORCE)
    if draft.kind == "ConfigMap" and any(is_output(value) for _, value in scalars_in(pick(draft.manifest, DATA))):
        # A refresh reads the patch's content into the holder's outputs.
        empty.add(additional_secret_outputs=["data", "binaryData"])
    holder = register(name, empty, adjustments)
    patch = Draft(
        draft.manifest, pulumi.ResourceOptions(parent=draft.opts.parent, depends_on=[holder]), patch=True, holder=holder
    )
    patch.annotate(FORCE | AS_MANAGER)
    # It goes with its holder.
    patch.add(retain_on_delete=True)
    return patch


def _rank(manifest: Tree) -> int:
    return 3 if manifest["kind"] in WORKLOAD_KINDS or is_custom(manifest) else _RANKS.get(get(manifest, "kind"), 1)


@cache
def _plugin_version() -> str:
    return version("pulumi-kubernetes")
