"""NVIDIA's Network Operator without a GpuOperator."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import pulumi

from pulumi_gpu_operator.core.model.field_metadata import Lazy
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.stack import render

from . import outputs
from .configure import configure, tree_of
from .install import NETWORK_TOKEN, Install, crd_set
from .live_guard import LiveGuard
from .lone_drivers import LoneDrivers
from .provider import ProviderCluster, object_identity
from .readiness import Readiness
from .spec_guard import guard_specs
from .takeover import Takeover

_ARGS = Lazy("pulumi_gpu_operator.stack.model.network", "StandaloneNetworkOperatorArgs")

if TYPE_CHECKING:
    from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs as _Args
else:
    _Args = Annotated[Any, _ARGS]


class NetworkOperator(pulumi.ComponentResource):
    """NVIDIA's Network Operator, with NFD, its policies and networks. What depends on it starts once the NICs work."""

    type_token = NETWORK_TOKEN

    namespace: pulumi.Output[str]
    """Where the operator and its operands run."""
    version: pulumi.Output[str]
    """The operator's release."""
    images: pulumi.Output[list[str]]
    """The images that the cluster will pull."""
    unresolved_images: pulumi.Output[list[str]]
    """Those whose tag needs the nodes' OS or kernel, which no pool declares."""
    resource_names: pulumi.Output[list[str]]
    """The extended resources that pods can request."""

    def __init__(
        self, name: str, args: _Args | Mapping[str, Any] | None = None, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        """`args` is a NetworkOperatorArgs, or a StandaloneNetworkOperatorArgs for pools, a mirror and the like."""
        # Imported here, so that a program without this component does not pay for defining its settings.
        from pulumi_gpu_operator.network.predict.risks import offered_resources
        from pulumi_gpu_operator.stack.model.network import as_whole

        self.config = config = configure(as_whole(tree_of(_ARGS.load(), args)))
        cluster, no_drivers = ProviderCluster(self), LoneDrivers()
        guard = LiveGuard(name, config, cluster, no_drivers)
        parts = [part for part in render.parts(config) if part.role != "operand"]
        definitions = [crd for crd in render.crds(config) if not crd["spec"]["group"].endswith("nvidia.com")]
        crds = crd_set(config, definitions, parts)
        super().__init__(self.type_token, name, guard.inputs() | {"gated": True}, guard.options(opts, crds))

        adjustments = [guard_specs(guard), *([Takeover(config, cluster).adopt] if config["takeOver"] else [])]
        install = Install(self, config, parts, crds, cluster, adjustments, grouped=False, guard=guard)
        made: list[Any] = [resource for _, resource in install.resources]
        last = install.last
        if install.watched() and config["wait.enabled"] is not False:
            last = [Readiness(name, guard, install, no_drivers, cluster).record]
        assert install.gates
        last = [*last, install.gates.close_again([*last, *install.extras])]

        self.namespace = outputs.after(
            install.of_kind("Namespace")[:1], get(config.values, "networkOperator.namespace")
        )
        self.version = outputs.after([], config["networkOperator.version"])
        images = guard.derive(outputs.image_lists)
        self.images, self.unresolved_images = images["complete"], images["unresolved"]
        names = guard.derive(outputs.predicted(lambda settled: sorted(offered_resources(settled))))
        self.resource_names = outputs.after(last, names)
        # The guard reads this.
        applied = pulumi.Output.all(*(resource.kind for resource in made), None)
        self.register_outputs({"witness": applied.apply(lambda _: object_identity(made[0]) if made else None)})
