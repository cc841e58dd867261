"""The GPU stack as OKE's managed add-ons."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import pulumi

from pulumi_gpu_operator.clouds.oke.addon_facts import (
    ADDONS,
    CERT_MANAGER,
    GPU_OPERATOR,
    GPU_PLUGIN,
    NETWORK_OPERATOR,
    NFD,
    AddonFacts,
)
from pulumi_gpu_operator.clouds.oke.resolve import installed
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, digest, get
from pulumi_gpu_operator.fleet.targets import PoolTarget
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.render.oke_addons import addon_request, objects_after, objects_before

from .cloud.access import cloud_access
from .cloud.sdk import sdk
from .configure import configure, tree_of
from .gate import Gates
from .guard import CloudGuard
from .oke_cluster import OkeCluster
from .outputs import pools
from .provider import ProviderCluster

# The provider counts NEEDS_ATTENTION as a success, and disables an add-on whose install fails without saying so.
_BAD_STATES = ("NEEDS_ATTENTION", "FAILED", "DELETING", "DELETED")


class OkeGpuAddons(pulumi.ComponentResource):
    """Every add-on that a description asks for, in Oracle's order, with the ConfigMaps that they name."""

    type_token: ClassVar[str] = "gpuop:index:OkeGpuAddons"
    delivers: ClassVar[tuple[AddonFacts, ...]] = tuple(ADDONS.values())

    addons: dict[str, pulumi.CustomResource]
    """The `oci.containerengine.Addon` resources, by Oracle's names."""
    versions: pulumi.Output[dict[str, str]]
    """The version that each add-on runs, by Oracle's names. Known only once all are healthy."""
    pools: pulumi.Output[dict[str, PoolTarget]]
    """By pool name, the `nodeSelector`, `tolerations` and `resourceName` that put a pod on its GPUs."""

    def __init__(
        self,
        name: str,
        args: GpuOperatorArgs | Mapping[str, Any] | None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        self._config = config = configure({"okeAddons": {}, **tree_of(GpuOperatorArgs, args)})
        self._guard = CloudGuard(name, config, cluster=ProviderCluster(self))
        wanted = [addon for addon in installed(config) if addon in self.delivers]
        self._cluster_id = get(config.values, "okeAddons.clusterId")
        self._refuse_nothing_to_do(wanted)
        self._addon_class = sdk("oke").containerengine.Addon
        super().__init__(self.type_token, name, self._guard.inputs(), self._guard.options(opts))

        self.addons = {}
        self._healthy: Tree = {}
        # OKE's own plugin stays when the component goes.
        removable = [addon.name for addon in wanted if addon is not GPU_PLUGIN]
        protects_jobs = self._guard.enabled and bool(removable)
        gates = Gates(self, cloud_access(self, self._cluster_id, needed=protects_jobs), [self._cluster_id, removable])
        after: list[pulumi.Resource] = [gates.anchor]
        for addon in wanted:
            after = self._install(addon, after, before_network=NETWORK_OPERATOR in wanted)
        if len(self.delivers) == len(ADDONS) and (extras := objects_after(config)):
            after = self._cluster.add_extras(extras, after)
        watched = [self.addons[each] for each in removable]
        after = [gates.close(after, watched, protects_jobs=protects_jobs, stops_upgrades=GPU_OPERATOR in wanted)]
        self.versions = pulumi.Output.from_input(self._healthy)
        self.pools = pulumi.Output.all(self._guard.derive(pools), *(last.urn for last in after))[0]
        self.register_outputs(self.outputs)

    @property
    def outputs(self) -> Tree:
        """All the outputs, for `pulumi.export`."""
        return {"versions": self.versions, "pools": self.pools}

    @cached_property
    def _cluster(self) -> OkeCluster:
        """Made on first use: the add-ons alone need no access to Kubernetes."""
        return OkeCluster(self.pulumi_resource_name, self._cluster_id, self._guard, self)

    def _refuse_nothing_to_do(self, wanted: list[AddonFacts]) -> None:
        if self._cluster_id is None:
            message, fix = "The add-ons need their cluster.", "Set it to the cluster's OCID."
            raise refusal(Finding("invalid-value", "error", ("okeAddons", "clusterId"), message, fix))
        if len(self.delivers) < len(ADDONS) and (main := self.delivers[-1]) not in wanted:
            raise refusal(Finding("invalid-value", "error", main.own, f"This does not ask for {main.name}.", "Set it."))

    def _install(self, addon: AddonFacts, after: list[pulumi.Resource], before_network: bool) -> list[pulumi.Resource]:
        """Returns what the next add-on must wait for."""
        config, request = self._config, addon_request(self._config, addon)
        if objects := objects_before(config, addon):
            after = [*after, *self._cluster.prepare(objects)]
        is_okes = addon is GPU_PLUGIN
        resource = self.addons[addon.name] = self._addon_class(
            f"{self.pulumi_resource_name}-{addon.name}",
            addon_name=addon.name,
            # Passing through the earlier ones' health keeps this from starting when one of them has failed.
            cluster_id=self._cluster_id if pulumi.runtime.is_dry_run() else self._after_healthy(self._cluster_id),
            version=request.get("version"),
            configurations=request["configurations"],
            override_existing=is_okes or bool(config["takeOver"]),
            remove_addon_resources_on_delete=True,
            opts=pulumi.ResourceOptions(
                parent=self,
                depends_on=after,
                # OKE installed that one, and GPU nodes would be left without a plugin.
                retain_on_delete=is_okes or None,
                # A cluster has an add-on once, so deleting the old one afterwards would delete the new one.
                delete_before_replace=True,
            ),
        )
        self._healthy[addon.name] = _healthy_version(addon, resource)
        # The toolkit restarts CRI-O, which cuts off the Network Operator's pods if they have started.
        needed = before_network and config.deploys("toolkit")
        if addon is GPU_OPERATOR and get(config.given, "wait.enabled", needed or config.gave("wait")):
            revision = when_resolved(digest, [resource.version, self._healthy[addon.name], request["configurations"]])
            return [resource, self._cluster.gpus_ready(revision)]
        return [resource]

    def _after_healthy(self, value: Any) -> Any:
        return when_resolved(
            lambda kept, _: kept, value, [pulumi.Output.unsecret(each) for each in self._healthy.values()]
        )


def _healthy_version(addon: AddonFacts, resource: Any) -> pulumi.Output[str]:
    def judge(state: str | None, errors: Any, version: str) -> str:
        if state in _BAD_STATES:
            causes = "".join(f" {error.get('code')}: {error.get('message')}" for error in errors or [])
            fix = "Correct the cause. If OKE has recovered by itself, run `pulumi refresh`."
            finding = Finding("addon-unhealthy", "error", addon.own, f"{addon.name} is {state}.{causes}", fix)
            if not pulumi.runtime.is_dry_run():
                raise refusal(finding)
            # A preview sees the last update's state, and must not block the change that corrects it.
            pulumi.log.warn(str(finding))
        return version

    found = pulumi.Output.all(resource.state, resource.addon_errors, resource.current_installed_version)
    return found.apply(lambda values: judge(*values))


class OkeGpuOperatorAddon(OkeGpuAddons):
    """Only a description's NvidiaGpuOperator add-on, with its ConfigMaps."""

    type_token = "gpuop:index:OkeGpuOperatorAddon"
    delivers = (GPU_OPERATOR,)


class OkeNfdAddon(OkeGpuAddons):
    """Only a description's NodeFeatureDiscovery add-on."""

    type_token = "gpuop:index:OkeNfdAddon"
    delivers = (NFD,)


class OkeNetworkOperatorAddon(OkeGpuAddons):
    """Only a description's NvidiaNetworkOperator add-on, after CertManager if it needs that."""

    type_token = "gpuop:index:OkeNetworkOperatorAddon"
    delivers = (CERT_MANAGER, NETWORK_OPERATOR)


class OkeGpuPluginAddon(OkeGpuAddons):
    """Only a description's NvidiaGpuPlugin add-on."""

    type_token = "gpuop:index:OkeGpuPluginAddon"
    delivers = (GPU_PLUGIN,)
