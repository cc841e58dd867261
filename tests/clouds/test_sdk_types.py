"""The clouds' arguments against the types that each SDK declares. It passes on keys that it does not know."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from typing import Any, ForwardRef, get_args, get_origin

import pytest

from clouds.test_pools import SCALED, TAINTS, described
from pulumi_gpu_operator.clouds.aks import arguments as aks
from pulumi_gpu_operator.clouds.eks import arguments as eks
from pulumi_gpu_operator.clouds.gke import arguments as gke
from pulumi_gpu_operator.clouds.oke import arguments as oke
from pulumi_gpu_operator.clouds.pool import CheckedPool
from pulumi_gpu_operator.resources.cloud.sdk import sdk
from pulumi_gpu_operator.stack.resolve import resolve

EVERYTHING = {"reservation": "kept", "spot": True, "tags": {"team": "ml"}, **SCALED}


def chosen(where, own, **pool):
    config = resolve(described(where, own, EVERYTHING, taints=TAINTS, **pool))
    return CheckedPool(config, config["pools"][0])


def fits(value, hint, module):
    if isinstance(hint, ForwardRef):
        hint = getattr(module, hint.__forward_arg__, None)
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Sequence:
        return isinstance(value, list) and all(fits(item, inner[0], module) for item in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(fits(item, inner[1], module) for item in value.values())
    if origin is not None:
        return any(fits(value, each, module) for each in inner)
    if getattr(hint, "__name__", "").endswith("Args"):
        return isinstance(value, dict) and not misfits(value, hint)
    return hint is Any or type(value) is hint or (hint is float and type(value) is int)


def misfits(arguments, args_class):
    parameters = dict(inspect.signature(args_class).parameters)
    # The SDKs add an underscore to a name that Python or Pulumi has taken.
    given = {key.removesuffix("_"): value for key, value in arguments.items() if value is not None}
    module = sys.modules[args_class.__module__]
    missing = [name for name, each in parameters.items() if each.default is each.empty and name not in given]
    wrong = [key for key in given if key not in parameters or not fits(given[key], parameters[key].annotation, module)]
    return missing + wrong


def test_eks():
    aws = sdk("eks")
    own = {"capacityBlock": True, "userData": "x", "securityGroupIds": ["a"], "placementGroup": "near"}
    pool = chosen("eks", own, shape="p5.48xlarge", fabric={"type": "efa"})
    assert misfits(eks.node_group(pool), aws.eks.NodeGroupArgs) == []
    assert misfits(eks.launch_template(pool), aws.ec2.LaunchTemplateArgs) == []
    assert misfits(eks.efa_template(pool, ["a"], "near"), aws.ec2.LaunchTemplateArgs) == []
    assert misfits(eks.efa_security_group("vpc"), aws.ec2.SecurityGroupArgs) == []


def test_gke():
    pool = chosen("gke", {"serviceAccount": "a", "placementPolicy": "b"}, fabric={"type": "roce"})
    assert misfits(gke.node_pool(pool), sdk("gke").container.NodePoolArgs) == []


def test_aks():
    pool = chosen("aks", {"zones": ["1"], "subnetId": "a"}, os="ubuntu24.04")
    assert misfits(aks.agent_pool(pool), sdk("aks").containerservice.AgentPoolArgs) == []


def test_oke():
    own = {"podSubnetIds": ["a"], "podNsgIds": ["b"], "maxPodsPerNode": 31, "nsgIds": ["c"], "computeClusterId": "d"}
    arguments = oke.node_pool(chosen("oke", own), "image", "v1.34.1")
    assert misfits(arguments, sdk("oke").containerengine.NodePoolArgs) == []


@pytest.mark.parametrize("placement", [{"group": "a"}, {"group_name": 1}, ["a"]])
def test_a_wrong_key_or_type_is_found(placement):
    assert misfits({"placement": placement}, sdk("eks").ec2.LaunchTemplateArgs) == ["placement"]
