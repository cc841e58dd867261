"""Registers the parts of a rendered configuration in the order that they need."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.cluster.existing import (
    OWNER,
    made_namespace,
    namespace_obstacle,
    node_obstacle,
    owner_obstacle,
)
from pulumi_gpu_operator.cluster.kinds import NIC_POLICY_KINDS, POLICY_KINDS, SPEC_KINDS, WORKLOAD_KINDS
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, digest, get
from pulumi_gpu_operator.stack.products import nic_resources

from .applied import AppliedSettings
from .crds import WITNESS_KINDS, Crds
from .expectations import expect
from .gate import Gates, access_of, owner_of, witness_of
from .hooks import deferred_list, in_thread, value_of
from .karpenter import KarpenterNodePool
from .live_guard import LiveGuard
from .lone_drivers import LoneDriver
from .objects import (
    AS_MANAGER,
    FORCE,
    Adjustment,
    Draft,
    exempt_content,
    immutable,
    place,
    register,
    register_objects,
    skip_provider_wait,
    token,
)
from .pause import Pauses
from .provider import ProviderCluster
from .pulumi_internals import mocked, registered
from .rollout import NodeHolds
from .second_try import SecondTry
from .stack_traces import without_stack_trace
from .tokens import OPERAND_TOKENS

# Each stage waits for the one before. Destroy runs backwards, so a GPUCluster goes while its operator and driver run.
# An operand's content is written with force, so it follows objects for which the server refuses a second owner.
# nvidia-peermem needs the NIC driver, whose policy therefore comes first.
_STAGES = (
    ("namespace",),
    ("support",),
    ("nfd", "operator", "extra"),
    ("network-namespace",),
    ("network-support", "network-features", "network-files"),
    ("network-operator", "network-sriov-operator"),
    ("network-policy", "network-sriov-config"),
    ("network-sriov-policy",),
    ("operand",),
    ("driver",),
    ("policy",),
    ("nodes", "karpenter"),
    ("network-addresses",),
    ("network-networks",),
)
NETWORK_TOKEN = "gpuop:index:NetworkOperator"
# The Network Operator erases the annotations of these.
_UNMARKED_KINDS = ("MacvlanNetwork", "IPoIBNetwork")


class Group(pulumi.ComponentResource):
    """Parents one part's objects. Its input changes with the part's settings, so a preview marks it.

    It has no outputs, and registers none: that would make the engine write the whole state once more.
    """

    def __init__(self, type_token: str, name: str, settings: Tree | None, parent: pulumi.Resource) -> None:
        inputs = {} if settings is None else {"settings": when_resolved(digest, settings)}
        with without_stack_trace():
            super().__init__(type_token, name, inputs, pulumi.ResourceOptions(parent=parent))


def crd_set(config: Config, crds: list[Tree], parts: Iterable[Part]) -> CrdSet:
    needed = {item["kind"] for part in parts for item in part.objects.values()}
    adopt = config["manage.crds"] == "adopt" or bool(config["takeOver"])
    of_network = [crd for crd in crds if not crd["spec"]["group"].endswith(("nvidia.com", "nfd.k8s-sigs.io"))]
    releases = {crd["metadata"]["name"]: config["networkOperator.version"] for crd in of_network}
    return CrdSet(crds, config.release.version, needed, adopt, releases)


def _stage(part: Part) -> str:
    if part.role == "network":
        return f"network-{part.name}"
    # A node's label names a sharing or MIG configuration, which must be there first. A rule needs NFD's CRDs.
    return {"nodes": "nodes", "features": "nfd"}.get(part.name, part.role) if part.role == "support" else part.role


class Install:
    """The resources under one component. With `grouped` false, it parents all the objects itself.

    With `gated` false, another component's gate must watch it. This one's watches `lone_drivers` too.
    With `guard`, an update that follows a failed one is checked again.
    """

    def __init__(
        self,
        component: pulumi.Resource,
        config: Config,
        parts: list[Part],
        crds: CrdSet,
        cluster: ProviderCluster,
        adjustments: Sequence[Adjustment] = (),
        *,
        grouped: bool = True,
        gated: bool = True,
        lone_drivers: Iterable[LoneDriver] = (),
        guard: LiveGuard | None = None,
    ) -> None:
        self._component, self._name = component, component.pulumi_resource_name
        self._config, self._grouped = config, grouped
        self._cluster, self._parts, self._lone_drivers = cluster, parts, lone_drivers
        self._guarded = config["guard.enabled"] is not False
        self._urn = ""
        self._owner = owner_of(component).apply(self._remember_urn)
        pauses = Pauses(cluster, self._specs, required=self._guarded)
        holds = NodeHolds(config, cluster, lambda: self.resources[0][1])
        self._adjustments = [*adjustments, self._expect_node, self._mark_owner, pauses.order, holds.precede]
        self._network = component
        if "networkOperator" in config.values:
            from .network_objects import adapt_network_objects

            self._adjustments.append(adapt_network_objects(config, cluster))
            if grouped:
                self._network = Group(NETWORK_TOKEN, f"{self._name}-network", None, component)
        self.resources: list[tuple[Tree, pulumi.Resource]] = []
        """Each object that was rendered, with its resource."""

        self.crds: Crds | None = None
        if crds.crds:
            provable = any(item["kind"] in WITNESS_KINDS for part in parts for item in part.objects.values())
            self.crds = Crds(self._name, crds, cluster, bool(config["manage.crdsInState"]) or not provable, component)
            self._adjustments.append(self.crds.precede)

        self._applied = AppliedSettings(component, guard) if guard else None
        self.gates = self._open_gates() if gated else None
        self.extras: list[pulumi.Resource] = []
        """The user's own objects. Nothing waits for them, since they may themselves be waiting for a GPU."""
        self.last: list[pulumi.Resource] = [self.gates.anchor] if self.gates else []
        """The resources of the last stage."""
        second_try = SecondTry(guard, cluster, self._applied) if guard and guard.enabled and self._applied else None
        for stage in _STAGES:
            is_first_stage = not self.resources
            if "network-policy" in stage and self.gates and config["networkOperator.operator.enabled"]:
                self.last = [self.gates.await_nic_drivers(self.last, config.values["networkOperator"]["namespace"])]
            after = self.last
            if "network-addresses" in stage or "network-networks" in stage:
                # Directly too: an update that removes only the Network Operator keeps what lies between them.
                after = [*after, *self.of_kind(*NIC_POLICY_KINDS, "SriovNetworkNodePolicy", "SriovOperatorConfig")]
            made = [(part, self._register(part, after)) for part in parts if _stage(part) in stage]
            self.extras += [resource for part, last in made if part.role == "extra" for resource in last]
            self.last = [resource for part, last in made if part.role != "extra" for resource in last] or self.last
            if second_try and is_first_stage and self.resources:
                self._adjustments.insert(0, second_try.checks_after(self.resources[0][1]))
        if self.crds:
            self.crds.witness = next(iter(self.of_kind(*WITNESS_KINDS)), None)
        if self.gates:
            self.last = [*self.last, self._close(self.gates)]

    def of_kind(self, *kinds: str) -> list[pulumi.Resource]:
        return [resource for item, resource in self.resources if item["kind"] in kinds]

    def watched(self) -> list[pulumi.Resource]:
        """The resources whose change calls for a new wait."""
        return self.of_kind("Deployment", *SPEC_KINDS, *NIC_POLICY_KINDS, "SriovNetworkNodePolicy")

    def _specs(self) -> list[Tree]:
        """The policy and the drivers, lone ones too. Call it only once the program has run on."""
        own = [item for part in self._parts for item in part.objects.values() if item["kind"] in SPEC_KINDS]
        return [*own, *(driver.manifest for driver in self._lone_drivers)]

    def _layout(self) -> list[Any]:
        specs = deferred_list(lambda: [[place(item), immutable(item.get("spec", {}))] for item in self._specs()])
        objects = (item for part in self._parts for item in part.objects.values())
        nic_policies = [place(item) for item in objects if item["kind"] in NIC_POLICY_KINDS]
        return [specs, pulumi.Output.from_input(self._cluster.identity()), *nic_policies]

    def _node_labels(self) -> dict[str, Tree]:
        patches = (item for part in self._parts for item in part.objects.values() if item["kind"] == "Node")
        return {item["metadata"]["name"]: get(item, "metadata.labels", {}) for item in patches}

    def _open_gates(self) -> Gates:
        judged = self._applied.judged if self._applied else None
        return Gates(self._component, access_of(self._cluster), self._layout(), self._node_labels(), after=judged)

    def _close(self, gates: Gates) -> pulumi.Resource:
        last, specs = self.last, self.of_kind(*SPEC_KINDS, *NIC_POLICY_KINDS)
        roles = {part.role for part in self._parts}
        only_drivers = roles == {"driver"}
        selectors = [get(item, "spec.nodeSelector", {}) for item, _ in self.resources if item["kind"] == "NVIDIADriver"]
        gate = gates.close(
            deferred_list(lambda: [*last, *(driver.resource for driver in self._lone_drivers)]),
            deferred_list(lambda: [*specs, *(driver.resource for driver in self._lone_drivers)]),
            protects_jobs=self._guarded and bool(specs or roles & {"operator", "network"}),
            revision=self._applied.revision if self._applied else None,
            selectors=selectors if only_drivers else None,
            witness=witness_of(self.resources[0][1]) if self.resources else None,
            nic_resources=nic_resources(self._config),
            stops_upgrades=bool(self.of_kind(*POLICY_KINDS)),
            stops_nic_upgrades=bool(self.of_kind(*NIC_POLICY_KINDS)),
        )
        if self._applied:
            self._applied.record_after(gate)
        return gate

    def _register(self, part: Part, after: list[pulumi.Resource]) -> list[pulumi.Resource]:
        if part.role == "karpenter":
            pool = KarpenterNodePool(self._component, self._config, part, self._cluster, after, self._adjustments)
            self.resources += [(part.objects[purpose], resource) for purpose, resource in pool.made.items()]
            return [pool.gate]
        prefix = f"{self._name}-{part.name}"
        if part.role == "driver":
            prefix = f"{self._name}-nvidia-driver-{part.name}" if self._grouped else self._name
        if part.role == "network":
            prefix = f"{self._name}-network-{part.name}"
        if part.name == "namespace" and part.role in ("namespace", "network"):
            made = {"namespace": register(prefix, self._namespace(part.objects["namespace"], after), self._adjustments)}
        else:
            ours = [] if part.role == "extra" else [skip_provider_wait, exempt_content]
            made = register_objects(
                prefix,
                part.objects,
                self._parent(part, prefix),
                after,
                adjustments=[*ours, *self._adjustments],
                content=part.role in ("operand", "driver") or _stage(part) == "network-files",
            )
        self.resources += [(part.objects[purpose], resource) for purpose, resource in made.items()]
        # A workload or a driver comes after all else in its part.
        final = (*WORKLOAD_KINDS, "NVIDIADriver")
        last = [resource for purpose, resource in made.items() if part.objects[purpose]["kind"] in final]
        return last or list(made.values())

    def _parent(self, part: Part, name: str) -> pulumi.Resource:
        if part.role == "network":
            return self._network
        by_role = {"nfd": "gpuop:index:NodeFeatureDiscovery", "driver": "gpuop:index:NvidiaDriver"}
        type_token = OPERAND_TOKENS[part.name] if part.role == "operand" else by_role.get(part.role)
        if type_token and self._grouped:
            return Group(type_token, name, part.settings, self._component)
        return self._component

    def _expect_node(self, draft: Draft) -> None:
        if draft.kind == "Node":
            expect(draft, self._cluster, node_obstacle, required=self._guarded)

    def _remember_urn(self, urn: str) -> str:
        """For the hooks of the objects that carry it."""
        self._urn = urn
        return urn

    def _mark_owner(self, draft: Draft) -> None:
        """On each object that is deleted with the component."""
        if draft.patch or draft.kind in ("Namespace", *_UNMARKED_KINDS):
            return
        draft.annotate({OWNER: self._owner})
        if draft.holds and not self._config["takeOver"]:
            expect(draft, self._cluster, lambda _, live: owner_obstacle(self._urn, live), required=self._guarded)

    def _namespace(self, manifest: Tree, after: list[pulumi.Resource]) -> Draft:
        draft = Draft(manifest, pulumi.ResourceOptions(parent=self._component, depends_on=after))
        if self._config["manage.namespace"] == "adopt" or self._config["takeOver"]:
            draft.patch = True
            draft.annotate(FORCE | AS_MANAGER)
            # Without the alias, a change from `create` would delete a namespace that an older release made.
            draft.add(aliases=[pulumi.Alias(type_=token(manifest))])
        else:
            expect(draft, self._cluster, namespace_obstacle, required=self._guarded)
            if not mocked():
                draft.add(transforms=[lambda args: self._import_if_left(manifest, args)])
        return draft

    async def _import_if_left(
        self, manifest: Tree, args: pulumi.ResourceTransformArgs
    ) -> pulumi.ResourceTransformResult | None:
        """Destroy leaves the namespace, and from version 4.29 the provider cannot create an object that exists."""
        assert self.gates
        await registered(self.gates.anchor)
        like = await value_of(place(manifest))
        # The Network Operator's may have been left by an earlier update of this very component.
        is_main = manifest["metadata"]["name"] is self._config.values["namespace"]
        if (is_main and not self.gates.is_new) or like is None:
            return None
        # Where the cluster cannot be read, the look before the namespace is created says so.
        with suppress(ConfigError):
            connection = await self._cluster.connection()
            live = await in_thread(connection.find, like) if connection else None
            if live and made_namespace(live):
                args.opts.import_ = like["metadata"]["name"]
        return pulumi.ResourceTransformResult(args.props, args.opts)
