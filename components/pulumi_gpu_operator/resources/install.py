"""Registers the parts of a rendered configuration in the order that they need."""

from collections.abc import Iterable, Sequence

import pulumi

from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.cluster.existing import namespace_obstacle, node_obstacle
from pulumi_gpu_operator.cluster.kinds import WORKLOAD_KINDS
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import later
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, digest

from .crds import WITNESS_KINDS, Crds
from .expectations import expect
from .objects import AS_MANAGER, FORCE, Adjustment, Draft, register, register_objects, skip_provider_wait, token
from .provider import ProviderCluster
from .tokens import OPERAND_TOKENS

# Each stage waits for the one before. Destroy runs backwards, so a GPUCluster goes while its operator and driver run.
_STAGES = (("namespace",), ("support",), ("nfd", "operator", "operand", "extra"), ("driver",), ("policy",), ("nodes",))


class Group(pulumi.ComponentResource):
    """Parents one part's objects. Its input changes with the part's settings, so a preview marks it."""

    def __init__(self, type_token: str, name: str, settings: Tree | None, parent: pulumi.Resource) -> None:
        inputs = {} if settings is None else {"settings": later(digest, settings)}
        super().__init__(type_token, name, inputs, pulumi.ResourceOptions(parent=parent))
        self.register_outputs({})


def crd_set(config: Config, crds: list[Tree], parts: Iterable[Part]) -> CrdSet:
    needed = {item["kind"] for part in parts for item in part.objects.values()}
    return CrdSet(crds, config.release.version, needed, config["manage.crds"] == "adopt" or bool(config["takeOver"]))


def _stage(part: Part) -> str:
    # A node's label names a sharing or MIG configuration, which must be there first. A rule needs NFD's CRDs.
    return {"nodes": "nodes", "features": "nfd"}.get(part.name, part.role) if part.role == "support" else part.role


class Install:
    """The resources under one component. With `grouped` false, it parents all the objects itself."""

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
    ) -> None:
        self._component, self._name = component, component.pulumi_resource_name
        self._config, self._grouped = config, grouped
        self._cluster = cluster
        self._adjustments = [*adjustments, self._expect_node]
        self.resources: list[tuple[Tree, pulumi.Resource]] = []
        """Each object that was rendered, with its resource."""

        self.crds: Crds | None = None
        if crds.crds:
            provable = any(item["kind"] in WITNESS_KINDS for part in parts for item in part.objects.values())
            self.crds = Crds(self._name, crds, cluster, bool(config["manage.crdsInState"]) or not provable, component)
            self._adjustments.append(self.crds.precede)

        self.last: list[pulumi.Resource] = []
        """The resources of the last stage."""
        for stage in _STAGES:
            made = [(part, self._register(part, self.last)) for part in parts if _stage(part) in stage]
            # Nothing waits for the user's own objects, which may themselves be waiting for a GPU.
            self.last = [resource for part, last in made if part.role != "extra" for resource in last] or self.last
        if self.crds:
            self.crds.witness = next(iter(self.of_kind(*WITNESS_KINDS)), None)

    def of_kind(self, *kinds: str) -> list[pulumi.Resource]:
        return [resource for item, resource in self.resources if item["kind"] in kinds]

    def _register(self, part: Part, after: list[pulumi.Resource]) -> list[pulumi.Resource]:
        prefix = f"{self._name}-{part.name}"
        if part.role == "driver":
            prefix = f"{self._name}-nvidia-driver-{part.name}" if self._grouped else self._name
        if part.role == "namespace":
            made = {"namespace": register(prefix, self._namespace(part.objects["namespace"]), self._adjustments)}
        else:
            made = register_objects(
                prefix,
                part.objects,
                self._parent(part, prefix),
                after,
                adjustments=self._adjustments if part.role == "extra" else [skip_provider_wait, *self._adjustments],
                content=part.role in ("operand", "driver"),
            )
        self.resources += [(part.objects[purpose], resource) for purpose, resource in made.items()]
        # A workload or a driver comes after all else in its part.
        final = (*WORKLOAD_KINDS, "NVIDIADriver")
        last = [resource for purpose, resource in made.items() if part.objects[purpose]["kind"] in final]
        return last or list(made.values())

    def _parent(self, part: Part, name: str) -> pulumi.Resource:
        by_role = {"nfd": "gpuop:index:NodeFeatureDiscovery", "driver": "gpuop:index:NvidiaDriver"}
        type_token = OPERAND_TOKENS[part.name] if part.role == "operand" else by_role.get(part.role)
        if type_token and self._grouped:
            return Group(type_token, name, part.settings, self._component)
        return self._component

    def _expect_node(self, draft: Draft) -> None:
        if draft.kind == "Node":
            expect(draft, self._cluster, node_obstacle)

    def _namespace(self, manifest: Tree) -> Draft:
        draft = Draft(manifest, pulumi.ResourceOptions(parent=self._component))
        if self._config["manage.namespace"] == "adopt" or self._config["takeOver"]:
            draft.patch = True
            draft.annotate(FORCE | AS_MANAGER)
            # Without the alias, a change from `create` would delete the namespace and everything in it.
            draft.add(aliases=[pulumi.Alias(type_=token(manifest))])
        else:
            expect(draft, self._cluster, namespace_obstacle)
        return draft
