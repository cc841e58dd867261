"""A takeover names the live install's own patch, since any other would restart its pods."""

import pytest

from pulumi_gpu_operator.cluster.existing import Existing, obstacles
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

LABELLED = {"metadata": {"labels": {"app.kubernetes.io/version": "v26.3.2"}}}
BY_IMAGE = {"spec": {"template": {"spec": {"containers": [{"image": "nvcr.io/nvidia/gpu-operator:v26.3.2"}]}}}}


def takeover_as(version, operator):
    config = resolve(GpuOperatorArgs.from_tree({"version": version, "takeOver": True}))
    return obstacles(Existing(policy=None, operator=operator, nfd_worker=None), config, [])


@pytest.mark.parametrize("operator", [LABELLED, BY_IMAGE], ids=["label", "image"])
def test_another_patch_of_the_series_is_refused_with_the_exact_one(operator):
    [finding] = takeover_as("v26.3.3", operator)
    assert (finding.rule, finding.path) == ("takeover-mismatch", "version")
    assert finding.fix == "Set it to `v26.3.2` for the takeover."
    assert takeover_as("v26.3.2", operator) == []
