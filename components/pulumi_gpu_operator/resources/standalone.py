"""The parts of a GpuOperator that are of use without one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.tree import Tree, merge, pick
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.nfd.model.args import NodeFeatureDiscoveryArgs
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.standalone import StandaloneDriverArgs, StandaloneNfdArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

from .configure import configure, enforce, tree_of
from .guard import DriverGuard
from .hooks import require_engine
from .install import Install, crd_set
from .lone_drivers import LoneDriver, LoneDrivers
from .operator import Attachment, GpuOperator
from .provider import ProviderCluster
from .spec_guard import guard_specs

_NFD = "node-feature-discovery"
_NO_OPERATOR = {"operator": {"enabled": False}}


class NodeFeatureDiscovery(pulumi.ComponentResource):
    """Node Feature Discovery and its CRDs, for a cluster where more than the GPU Operator uses it."""

    type_token = "gpuop:index:NodeFeatureDiscovery"

    namespace: pulumi.Output[str]
    """Where it runs."""

    def __init__(
        self,
        name: str,
        args: StandaloneNfdArgs | NodeFeatureDiscoveryArgs | Mapping[str, Any] | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        own, around = _split(tree_of(StandaloneNfdArgs, args), NodeFeatureDiscoveryArgs)
        alone = {"namespace": _NFD, "releaseName": _NFD, "policyKind": "none", "nfd": {"enabled": True}}
        manage = {"manage": {"namespace": "create", "crds": "create"}}
        config = configure(merge(_NO_OPERATOR, alone, manage, around, {"nfd": own}))
        require_engine()
        enforce(name, (finding for finding in check(config) if finding.at[:1] == ("nfd",)))
        parts = [part for part in render.parts(config) if part.role in ("namespace", "support", "nfd")]
        crds = [crd for crd in render.crds(config) if crd["spec"]["group"].startswith("nfd.")]
        super().__init__(self.type_token, name, None, opts)
        Install(self, config, parts, crd_set(config, crds, parts), ProviderCluster(self), grouped=False)
        self.namespace = pulumi.Output.from_input(config.values["namespace"])
        self.register_outputs({"namespace": self.namespace})


class NvidiaDriver(pulumi.ComponentResource):
    """A driver for the nodes that a selector picks, under an operator that has `driver.useNvidiaDriverCRD` on."""

    type_token = "gpuop:index:NvidiaDriver"

    driver_name: pulumi.Output[str]
    """The NVIDIADriver's name."""

    def __init__(
        self,
        name: str,
        args: StandaloneDriverArgs | NvidiaDriverArgs | Mapping[str, Any],
        opts: pulumi.ResourceOptions | None = None,
        *,
        operator: GpuOperator | None = None,
    ) -> None:
        """With `operator`, the driver takes that one's provider, release, namespace, mirror and driver settings."""
        own, around = _split(tree_of(StandaloneDriverArgs, args), NvidiaDriverArgs)
        if operator and not operator.config["driver.useNvidiaDriverCRD"]:
            message = "The operator ignores NVIDIADrivers while this is off."
            fix = "Set it true on the GpuOperator, with `nvidiaDrivers` empty if it is to have none of its own."
            raise refusal(Finding("invalid-value", "error", ("driver", "useNvidiaDriverCRD"), message, fix))
        flag = {"driver": {"useNvidiaDriverCRD": True}}
        base: Tree = operator.config.given if operator else _NO_OPERATOR
        base, siblings = merge(base, flag, around), base.get("nvidiaDrivers", [])
        whole = configure({**base, "nvidiaDrivers": [*siblings, own]})
        index = next(i for i, driver in enumerate(whole["nvidiaDrivers"]) if driver["name"] == own["name"])
        not_ours = check(configure({**base, "nvidiaDrivers": siblings}))
        enforce(name, (finding for finding in check(whole) if finding not in not_ours))
        cluster = ProviderCluster(self)
        guard = DriverGuard(name, _only_driver(whole, index, len(siblings)), checked=False, cluster=cluster)
        parts = [part for part in render.parts(whole) if (part.role, part.name) == ("driver", own["name"])]
        joined = operator.attachment if operator else Attachment([], [], [], LoneDrivers())
        joined.drivers.require_open()
        # Not on the whole operator, whose wait may be for this very driver.
        beside = pulumi.ResourceOptions(depends_on=joined.policies, providers=joined.providers)
        opts = pulumi.ResourceOptions.merge(beside, opts)
        super().__init__(self.type_token, name, guard.inputs(), guard.options(opts))
        no_crds, adjustments = crd_set(whole, [], parts), [guard_specs(guard), *joined.adjustments]
        install = Install(self, whole, parts, no_crds, cluster, adjustments, grouped=False, gated=not operator)
        manifest, resource = install.resources[-1]
        joined.drivers.add(LoneDriver(manifest, resource, guard))
        self.driver_name = resource.urn.apply(lambda _: own["name"])
        self.register_outputs({"driverName": self.driver_name})


def _split(tree: Tree, model: type[NodeFeatureDiscoveryArgs | NvidiaDriverArgs]) -> tuple[Tree, Tree]:
    """The part's own settings, and the rest as a GpuOperator's."""
    around = {"version" if key == "release" else key: value for key, value in tree.items() if key not in fields(model)}
    return pick(tree, fields(model)), around


def _only_driver(whole: Config, index: int, given_index: int) -> Config:
    """This driver beside a default operator, so that its guard answers for nothing else."""
    given = {
        **pick(whole.given, ("guard", "namespace", "rollout")),
        "nvidiaDrivers": [whole.given["nvidiaDrivers"][given_index]],
    }
    bare = resolve(given, release=whole.release)
    return replace(bare, values={**bare.values, "nvidiaDrivers": [whole["nvidiaDrivers"][index]]})
