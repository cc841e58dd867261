"""Adopts the objects that exist, and creates the rest."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pulumi

from pulumi_gpu_operator.cluster.connection import Connection, identity
from pulumi_gpu_operator.cluster.existing import OWNER
from pulumi_gpu_operator.cluster.takeover import (
    CHECKSUM,
    content_differs,
    hand_over,
    helm_record_advice,
    is_ours,
    mounted_config_maps,
    same_configuration,
)
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import refusal
from pulumi_gpu_operator.core.tree import Tree, get, pick, put

from .configure import resolve_outputs
from .hooks import hooks, in_thread, once, value_of
from .objects import AS_MANAGER, DATA, FORCE, Draft, immutable, place
from .provider import ProviderCluster, object_identity
from .pulumi_internals import mocked, registered

if TYPE_CHECKING:
    from pulumi_gpu_operator.cluster.live_secrets import Exposure

_Identity: TypeAlias = tuple[str, str, str, str | None]

# The provider takes a difference here for a replacement, which an import cannot be. The next update makes it.
_REPLACING = {"ConfigMap": DATA, "Secret": (*DATA, "type"), "Service": ("spec.clusterIP",)}


class _Found(NamedTuple):
    """An object as it was before this update touched anything."""

    live: Tree
    desired: Tree
    """Its manifest with Outputs resolved. For an empty object that a patch fills, the patch's."""
    exposure: "Exposure"
    ours: bool
    """Whether this component made the object or has adopted it already."""


class Takeover:
    """Imports each object, since from provider 4.29 a create fails where the object exists."""

    def __init__(self, config: Config, cluster: ProviderCluster) -> None:
        self._config, self._cluster = config, cluster
        self._manifests: list[Tree] = []
        self._survey = once(self._read_live_objects)

    def adopt(self, draft: Draft) -> None:
        if mocked():
            return
        draft.add(depends_on=self._after_survey)
        if draft.patch and not draft.holder:
            return
        # An `awaits...` input resolves only after other resources, and those wait for the survey.
        self._manifests.append({key: value for key, value in draft.manifest.items() if not key.startswith("awaits")})
        if draft.holder:
            witness = object_identity(draft.holder)
            bound = hooks("takeover", lambda _: self._hand_over(witness, draft.manifest))
            draft.add(hooks=pulumi.ResourceHookBinding(before_create=bound))
            return
        if not draft.holds:
            draft.annotate(FORCE | AS_MANAGER)
            bound = hooks("takeover", lambda args: self._hand_over(dict(args.old_outputs or {}), draft.manifest))
            draft.add(hooks=pulumi.ResourceHookBinding(before_update=bound))
        # Whether the object exists is known only later, and a transform is the one place that can wait for it.
        draft.add(transforms=[lambda args: self._import_if_live(draft, args)])

    @cached_property
    def _after_survey(self) -> Any:
        """For `depends_on`, so that a refusal comes before any object is touched."""

        async def no_resources() -> list[pulumi.Resource]:
            await self._survey()
            return []

        return pulumi.Output.from_input(no_resources())

    async def _read_live_objects(self) -> dict[_Identity, _Found]:
        """The objects that exist, by identity. Refuses if importing one would reveal a secret."""
        from pulumi_gpu_operator.cluster.live_secrets import Declared, exposure, secret_in_import

        # The component's own checks come first: they say whether this is the right install at all.
        urn = await registered(self._cluster.component)
        if (connection := await self._cluster.connection()) is None:
            return {}
        await self._advise_on_helm(connection)
        found: dict[_Identity, _Found] = {}
        declared: dict[_Identity, Declared] = {}
        for manifest in self._manifests:
            like = await value_of(place(manifest))
            if like and (live := await in_thread(connection.find, like)):
                key, desired = identity(like), await resolve_outputs(manifest)
                declared.setdefault(key, Declared()).add(desired.tree, desired.secret)
                ours = is_ours(live) or get(live, ("metadata", "annotations", OWNER)) == urn
                found[key] = _Found(live, desired.tree, exposure(live, declared[key]), ours)
        exposed = [each for each in found.values() if each.exposure.unmaskable and not each.ours]
        if exposed:
            raise refusal(*(secret_in_import(each.live, each.exposure.unmaskable) for each in exposed))
        return found

    async def _advise_on_helm(self, connection: Connection) -> None:
        namespace = await value_of(self._config.values["namespace"])
        if not namespace:
            return
        if advice := await in_thread(helm_record_advice, connection, self._config["releaseName"], namespace):
            pulumi.log.warn(advice)

    async def _import_if_live(
        self, draft: Draft, args: pulumi.ResourceTransformArgs
    ) -> pulumi.ResourceTransformResult | None:
        like = await value_of(place(draft.manifest))
        found = (await self._survey()).get(identity(like)) if like else None
        if found is None:
            return None
        live, opts = found.live, args.opts
        props: Any = args.props
        if get(live, CHECKSUM) and get(props, CHECKSUM) and await self._mounts_same_configuration(live):
            # NFD's chart hashes the text of a template into its pods, which no other renderer can match.
            put(props, CHECKSUM, get(live, CHECKSUM))
        _, kind, name, namespace = identity(live)
        if kind == "NVIDIADriver":
            replaced = immutable(live["spec"]) != immutable(found.desired["spec"])
            if not replaced:
                # The live driver may only have left a default out.
                opts.replace_on_changes = None
        else:
            replaced = not draft.holds and content_differs(live, found.desired)

        if found.ours:
            if replaced or found.exposure.unmaskable:
                return pulumi.ResourceTransformResult(props, opts)
        elif draft.holds and kind == "ConfigMap":
            # The imported keys stay in this resource's inputs, where a refresh gives them the patch's values, which
            # may be secret. Ignoring them would keep them plain, so they are sent once as they are, but as secrets.
            props.update({key: pulumi.Output.secret(data) for key, data in pick(live, DATA).items()})
            opts.ignore_changes = [path for path in opts.ignore_changes or [] if path not in DATA]
        else:
            opts.ignore_changes = [*(opts.ignore_changes or []), *_REPLACING.get(kind, ())]
        # Ours too, as the state may lack it after a killed update. Where the state has it, the engine imports nothing.
        opts.import_ = f"{namespace}/{name}" if namespace else name
        opts.additional_secret_outputs = [*(opts.additional_secret_outputs or []), *found.exposure.maskable]
        return pulumi.ResourceTransformResult(props, opts)

    async def _mounts_same_configuration(self, workload: Tree) -> bool:
        mounted = {("ConfigMap", name) for name in mounted_config_maps(workload)}
        config_maps = [each for each in (await self._survey()).values() if identity(each.live)[1:3] in mounted]
        return all(same_configuration(each.live, each.desired) for each in config_maps)

    async def _hand_over(self, seen: Tree, desired: Tree) -> None:
        if await self._cluster.directory():
            return
        connection = await self._cluster.connection_for_writing(pick(seen, ("apiVersion", "kind", "metadata")))
        if live := await in_thread(connection.find, await value_of(place(desired))):
            # A patch does not set the owner annotation, and would remove the one that its object was given.
            await in_thread(hand_over, connection, live, desired, OWNER)
