"""How grave a mismatch is: what cannot work is an error, and what is untested or only inferred is a warning."""

import pytest

from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check


def verdicts(version, driver=None, cluster=None, **pool):
    tree = {"version": version, "driver": driver or {}, "cluster": cluster or {}, "pools": [{"name": "a", **pool}]}
    findings = check(resolve(GpuOperatorArgs.from_tree(tree)))
    return [f"{finding.severity} {finding.rule}" for finding in findings if finding.severity != "info"]


@pytest.mark.parametrize(
    ("version", "facts", "expected"),
    [
        ("v24.6.2", {"cluster": {"kubernetesVersion": "1.22.17"}}, ["error kubernetes-not-validated"]),
        ("v26.7.0", {"cluster": {"kubernetesVersion": "1.23.0"}}, ["warning kubernetes-not-validated"]),
        ("v24.6.2", {"os": "ubuntu24.04"}, ["error driver-not-built-for-os", "warning os-not-validated"]),
        ("v24.9.0", {"os": "ubuntu24.04"}, ["warning driver-not-built-for-os", "warning os-not-validated"]),
        ("v24.9.2", {"driver": {"version": "535.129.03"}, "kernel": "6.8.0-1"}, ["error driver-older-than-kernel"]),
        ("v24.9.2", {"driver": {"version": "535.104.12"}, "kernel": "6.8.0-1"}, ["warning driver-older-than-kernel"]),
        ("v26.7.0", {"gpu": "NVIDIA-GeForce-GTX-1080-Ti"}, ["error driver-does-not-fit-gpu"]),
        ("v26.7.0", {"driver": {"version": "570.86.15"}, "gpu": "GB300"}, ["warning driver-does-not-fit-gpu"]),
        (
            "v25.10.1",
            {"cluster": {"containerRuntime": "containerd://1.6.39"}},
            ["error runtime-lacks-cdi", "warning runtime-not-validated"],
        ),
    ],
)
def test_severity(version, facts, expected):
    assert verdicts(version, **facts) == expected


@pytest.mark.parametrize("version", shipped_versions())
def test_every_release_is_silent_on_common_nodes(version):
    assert verdicts(version, os="ubuntu22.04", kernel="6.8.0-60-generic", gpu="L4") == []


def test_the_network_operator_and_a_fabric_are_not_judged_as_the_gpu_operators_own():
    tree = {
        "version": "v25.3.4",
        "networkOperator": {"nicNodePolicies": [{"name": "a"}]},
        "driver": {"rdma": {"enabled": True}},
        "pools": [{"name": "a", "fabric": {"type": "infiniband"}}],
    }
    rules = {finding.rule for finding in check(resolve(GpuOperatorArgs.from_tree(tree)))}
    assert not rules & {"field-newer-than-release", "rdma-needs-mofed"}
