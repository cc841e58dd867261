"""Facts about nodes end up in image tags and printed commands, so each has a syntax."""

import pytest
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop

GOOD = {
    "--kernel": ["6.8.0-51-generic", "5.14.0-427.13.1.el9_4.aarch64+64k", "6.6.56+"],
    "--gpu": ["L4", "NVIDIA H100 80GB HBM3", "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"],
    "--node-os": ["ubuntu24.04"],
    "--namespace": ["gpu"],
    "--taint": ["a=b:NoSchedule"],
    "--mirror": ["r.corp/gpu"],
    "--pull-secret": ["login"],
}


def check(*options, text="driver: {enabled: false}"):
    return CliRunner().invoke(gpuop, ["check", "-", *options], text)


@pytest.mark.parametrize("option", GOOD)
def test_an_option_takes_no_newline_or_shell_syntax(option):
    for value in GOOD[option]:
        assert "invalid-value" not in check(option, value).output
    for ending in ("\n", "\nx", "$(id)"):
        result = check(option, GOOD[option][0] + ending)
        assert result.exit_code == 2
        assert option in result.output and "[invalid-value]" in result.output


@pytest.mark.parametrize("key", ["kernel", "gpu", "shape"])
def test_nor_does_a_file(key):
    result = check(text=f"{{kind: GpuOperator, pools: [{{name: a, {key}: '6$(id)'}}]}}")
    assert f"pools[0].{key} [invalid-value]" in result.output
