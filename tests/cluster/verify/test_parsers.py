import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gpu_operator.stack.verify import scripts
from pulumi_gpu_operator.stack.verify.parsers import judge_cuda, judge_dcgm, judge_nccl
from standin.tool_output import NO_DEVICE, VECTOR_ADD, dcgm, nccl

ONLY_IN_SUMMARY = {
    "name": "pcie",
    "results": [{"entity_id": 0, "status": "Pass"}],
    "test_summary": {"status": "Fail", "warnings": [{"warning": "no P2P"}]},
}


def report(**body):
    return json.dumps({"DCGM Diagnostic": body})


@pytest.mark.parametrize(
    ("verdict", "outcome", "saying"),
    [
        (judge_cuda(VECTOR_ADD * 8, 0, 8), "passed", "8 devices"),
        (judge_cuda(VECTOR_ADD * 7, 0, 8), "not tested", "not understood"),
        (judge_cuda(VECTOR_ADD, 139, 1), "failed", "139"),
        (judge_cuda(NO_DEVICE, 1, 1), "failed", "Failed to allocate"),
        (judge_cuda("sh: vectorAdd: not found", 127, 1), "not tested", "not found"),
        (judge_nccl(nccl(373.187), 0, 150), "passed", "373.2 GB/s"),
        (judge_nccl(nccl(150), 0, 150), "passed", "floor 150"),
        (judge_nccl(nccl(149.9), 0, 150), "failed", "below"),
        (judge_nccl(nccl("9.5e-05"), 0, 1), "failed", "below"),
        (judge_nccl(nccl(4.25), 0, None), "measured", "4.25"),
        (judge_nccl(nccl(373, wrong=3), 1, None), "failed", "3 wrong"),
        (judge_nccl(nccl("-nan"), 0, None), "not tested", "not understood"),
        (judge_nccl(nccl(0), 0, None), "not tested", "not understood"),
        (judge_nccl("a: Test NCCL failure common.cu:1025 'unhandled system error'", 3, 1), "failed", "unhandled"),
        (judge_dcgm(dcgm(), 0, 2), "passed", "level 2"),
        (judge_dcgm(dcgm(major=3), 0, 2), "passed", "level 2"),
        (judge_dcgm(dcgm("Fail", "ECC error"), 226, 2), "failed", "memory, GPU 1: ECC error"),
        (judge_dcgm(dcgm("Fail", "ECC error", major=3), 0, 2), "failed", "memory, GPU 1: ECC error"),
        (judge_dcgm(dcgm("Warn", "hot"), 0, 2), "passed", "warnings from memory"),
        (judge_dcgm(dcgm("Skip"), 0, 2), "not tested", "skipped memory"),
        (judge_dcgm(dcgm("Skip"), 0, 1), "passed", "skipped memory"),
        (judge_dcgm(dcgm("Perhaps"), 0, 2), "not tested", "not understood"),
        (judge_dcgm(dcgm(), 205, 2), "failed", "205"),
        (judge_dcgm(report(test_categories=[{"category": "X", "tests": [ONLY_IN_SUMMARY]}]), 0, 2), "failed", "no P2P"),
        (judge_dcgm(report(runtime_error="MIG is enabled"), 226, 2), "not tested", "MIG is enabled"),
        (judge_dcgm(report(test_categories=[]), 0, 1), "not tested", "skipped"),
    ],
)
def test_documented_output(verdict, outcome, saying):
    assert verdict.outcome == outcome and saying in str(verdict)


def test_a_log_that_is_cut_short_gives_no_better_verdict():
    for log, judge in ((dcgm("Fail", "ECC"), judge_dcgm), (nccl(373, wrong=1), judge_nccl), (nccl(1.5), judge_nccl)):
        assert "passed" not in {judge(log[:end], 0, 2).outcome for end in range(len(log))}


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["Fail", "Skip", ""]),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["tests", "results", "status", "name", "category"]), inner)
    ),
)


@given(st.text() | JSON.map(lambda tree: report(test_categories=tree)), st.sampled_from([0, 1, 127]))
def test_other_output_never_passes_and_is_shown_as_plain_text(log, exit_code):
    for judge in (judge_cuda, judge_dcgm, judge_nccl):
        verdict = judge(log, exit_code, 1)
        assert verdict.outcome in ("failed", "not tested") and "".join(verdict.log).isprintable()


@pytest.mark.parametrize(("broken", "outcome", "saying"), [("none", "passed", "4 devices"), ("2", "failed", "GPU 2")])
def test_the_cuda_script_tries_every_gpu(tmp_path, broken, outcome, saying):
    program = tmp_path / "vectorAdd"
    program.write_text(f'#!/bin/sh\n[ "$CUDA_VISIBLE_DEVICES" != {broken} ] && echo "Test PASSED"\n')
    program.chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-c", scripts.cuda(4)], env=path, capture_output=True, text=True)
    verdict = judge_cuda(run.stdout, run.returncode, 4)
    assert verdict.outcome == outcome and saying in str(verdict)


def test_the_other_scripts_are_valid_shell():
    for script in (scripts.dcgm(2), scripts.nccl_across_nodes("job", 8, ["NCCL_ALGO"])):
        subprocess.run(["sh", "-n"], input=script, text=True, check=True)
