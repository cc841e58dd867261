"""The whole GPU stack of one cluster."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pulumi

from pulumi_gpu_operator.cluster.cleanup import left_on_nodes
from pulumi_gpu_operator.cluster.kinds import POLICY_KINDS
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.base import camel_case
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.targets import PoolTarget
from pulumi_gpu_operator.gpu.predict.runtime_class import runtime_class
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.verify.triggers import runs_in_updates

from . import outputs
from .cleanup import Cleanup
from .configure import configure
from .install import Install, crd_set
from .live_guard import LiveGuard
from .lone_drivers import LoneDrivers
from .objects import Adjustment
from .provider import ProviderCluster, object_identity
from .readiness import Readiness
from .spec_guard import guard_specs
from .start_up import import_for_hooks
from .takeover import Takeover

# A stack that has no gate yet lacks this input. So the update that marks its objects runs the guard, which checks
# that the kubeconfig still leads to their cluster.
_GATED = {"gated": True}


class Attachment(NamedTuple):
    """Where a lone NvidiaDriver joins an operator."""

    providers: list[pulumi.ProviderResource]
    policies: list[pulumi.Resource]
    adjustments: list[Adjustment]
    drivers: LoneDrivers


class GpuOperator(pulumi.ComponentResource):
    """NVIDIA's GPU Operator, with NFD, the CRDs and the custom resources. What depends on it starts once GPUs work."""

    type_token = "gpuop:index:GpuOperator"

    namespace: pulumi.Output[str]
    """Where the operator and its operands run."""
    version: pulumi.Output[str]
    """The operator's release."""
    policy_name: pulumi.Output[str | None]
    """The name of the ClusterPolicy or GPUCluster."""
    driver_names: pulumi.Output[list[str]]
    """The names of the NVIDIADrivers."""
    runtime_class: pulumi.Output[str | None]
    """The RuntimeClass that the operator makes for GPU pods, where it makes one."""
    images: pulumi.Output[list[str]]
    """The images that the cluster will pull."""
    unresolved_images: pulumi.Output[list[str]]
    """Those whose tag needs the nodes' OS or kernel, which no pool declares."""
    pools: pulumi.Output[dict[str, PoolTarget]]
    """By pool name, the `nodeSelector`, `tolerations` and `resourceName` that put a pod on its GPUs."""
    state: pulumi.Output[str | None]
    """The policy's state when the last wait ended. Without a wait, as the provider last read it."""
    operand_namespace: pulumi.Output[str | None]
    """The namespace that the policy's status reports."""
    conditions: pulumi.Output[list[Any]]
    """The policy's conditions, from the same moment as `state`."""
    verification: pulumi.Output[dict[str, Any] | None]
    """The `outcome` and `results` of the acceptance tests when they last ran."""
    left_on_nodes: pulumi.Output[list[str]]
    """What stays on the nodes after `pulumi destroy`."""

    def __init__(
        self,
        name: str,
        args: GpuOperatorArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        self.config = config = configure(args)
        if config.gave("okeAddons"):
            message = "GpuOperator installs the operator itself, and OKE's add-ons are another way to do that."
            raise refusal(Finding("invalid-value", "error", ("okeAddons",), message, "Use OkeGpuAddons."))
        cluster = ProviderCluster(self)
        drivers = LoneDrivers()
        guard = LiveGuard(name, config, cluster, drivers)
        parts = render.parts(config)
        crds = crd_set(config, render.crds(config), parts)
        cleanup = Cleanup(name, config, crds, cluster)
        super().__init__(self.type_token, name, guard.inputs() | _GATED, cleanup.options(guard.options(opts, crds)))

        adjustments = [guard_specs(guard), *([Takeover(config, cluster).adopt] if config["takeOver"] else [])]
        install = Install(self, config, parts, crds, cluster, adjustments, lone_drivers=drivers, guard=guard)
        made: list[Any] = [resource for _, resource in install.resources]
        witness = object_identity(made[0]) if made else None
        cleanup.prove_with(witness)

        policies: list[Any] = install.of_kind(*POLICY_KINDS)
        providers = [provider] if (provider := cluster.provider()) else []
        self.attachment = Attachment(providers, policies, [install.crds.precede] if install.crds else [], drivers)
        status, last = pulumi.Output.from_input(policies[0].status if policies else None), install.last
        self.verification = outputs.after([], None)
        if (policies or "networkOperator" in config.values) and config["wait.enabled"] is not False:
            record = Readiness(name, guard, install, drivers, cluster).record
            status, last = record.input, [record]
            if policies and runs_in_updates(config):
                from .verification import Verification

                tests = Verification(name, guard, policies[0], drivers, cluster, record)
                self.verification, last = tests.result, [tests.record]
        assert install.gates
        # Even with no wait: a gate that left the program when the wait was turned off would refuse to go.
        last_gate = install.gates.close_again([*last, *install.extras])
        if not install.extras:
            # A workload of this stack is then deleted before the gate looks. An extra object must hold up nothing.
            last = [*last, last_gate]

        policy = next((item for item, _ in install.resources if item["kind"] in POLICY_KINDS), None)
        # Only what a workload uses waits for the GPUs. A pull Secret in the namespace, or a mirror, must come before.
        self.namespace = outputs.after(install.of_kind("Namespace")[:1], config.values["namespace"])
        self.runtime_class = outputs.after(last, runtime_class(config))
        self.pools = outputs.after(last, guard.derive(outputs.pools))
        images = guard.derive(outputs.image_lists)
        self.images, self.unresolved_images = images["complete"], images["unresolved"]
        self.version = outputs.after([], config.release.version)
        self.policy_name = outputs.after(policies, get(policy, "metadata.name"))
        self.driver_names = outputs.after(install.of_kind("NVIDIADriver"), [d["name"] for d in config["nvidiaDrivers"]])
        self.state = status.apply(lambda found: get(found, "state"))
        self.operand_namespace = status.apply(lambda found: get(found, "namespace"))
        self.conditions = status.apply(lambda found: get(found, "conditions", []))
        self.left_on_nodes = outputs.after([], left_on_nodes(config))
        # The guard reads this. The other outputs follow from the summary, and would only slow the engine.
        applied = pulumi.Output.all(*(resource.kind for resource in made), None)
        self.register_outputs({"witness": applied.apply(lambda _: witness)})
        import_for_hooks()

    @property
    def outputs(self) -> Tree:
        """All the outputs in camelCase, for `pulumi.export`."""
        return {camel_case(name): getattr(self, name) for name in GpuOperator.__annotations__}
