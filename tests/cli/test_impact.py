import json

import pytest
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop


@pytest.fixture
def run(tmp_path):
    def run(old, new, *options):
        files = [tmp_path / "old.yaml", tmp_path / "new.yaml"]
        for file, text in zip(files, (old, new), strict=True):
            file.write_text(text)
        return CliRunner().invoke(gpuop, ["impact", *map(str, files), *options])

    return run


@pytest.mark.parametrize(("release", "evicts"), [("26.3.3", True), ("26.7.0", False)])
def test_a_label_restarts_every_operand(run, release, evicts):
    result = run("{}", "daemonsets: {labels: {team: ml}}", "--release", release, "--format", "json")
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (report["created"], report["deleted"], len(report["restarted"])) == ([], [], 8)
    assert report["evictsGpuWorkloads"] is evicts
    assert bool(report["token"]) is evicts


def test_each_side_may_have_its_own_release(run):
    result = run("{}", "{}", "--old-release", "v25.10.1", "--new-release", "v26.7.0")
    assert result.exit_code == 0
    assert all(text in result.stdout for text in ("driver.version", "Go through v26.3.3", "hazard: ", "Inferred"))


def test_a_stack_file_gets_the_token_for_its_guard(run):
    old = "config:\n  gpuOperator: {version: v26.3.3}"
    new = "config:\n  gpuOperator: {version: v26.3.3, daemonsets: {labels: {team: ml}}}"
    token = json.loads(run(old, new, "--format", "json").stdout)["token"]
    assert f"`guard.allow` holds {token}" in run(old, new).stdout


def test_no_change_says_so(run):
    assert run("{}", "driver: {enabled: true}").stdout == "No operand changes.\n"


def test_a_taint_option_does_not_hide_the_toleration_added_for_it(run):
    tolerations = "[{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}, {key: sku, operator: Exists}]"
    result = run("{}", f"daemonsets: {{tolerations: {tolerations}}}", "--taint", "sku=gpu:NoSchedule")
    assert "restart nvidia-driver-daemonset" in result.stdout


def test_only_errors_in_the_new_file_fail(run):
    broken = "driver: {livenessProbe: {periodSeconds: 5}}"
    result = run("{}", broken, "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["restarted"]) == (1, [])
    assert "livenessProbe" in result.stderr
    assert run(broken, "{}").exit_code == 0


def test_unreadable_input_is_status_two(run):
    assert run("a: [", "{}").exit_code == 2


def test_a_pipeline_can_fail_on_a_hazard_until_it_is_allowed(run):
    def model(**settings):
        return json.dumps({"kind": "GpuOperator", "version": "v26.3.3", **settings})

    label, gate = {"labels": {"team": "ml"}}, ("--fail-on", "hazard", "--format", "json")
    stopped = run(model(), model(daemonsets=label), *gate)
    assert stopped.exit_code == 1
    allowed = model(daemonsets=label, guard={"allow": [json.loads(stopped.stdout)["token"]]})
    assert run(model(), allowed, *gate).exit_code == 0
    assert run(model(), model(daemonsets=label, guard={"enabled": False}), *gate).exit_code == 1
    assert run(model(), model(gfd={"args": ["--x"]}), *gate).exit_code == 0


def test_a_cluster_that_cannot_be_read_is_no_all_clear(run):
    assert run("{}", "daemonsets: {labels: {team: ml}}", "--live").exit_code == 2
    assert "need --live" in run("{}", "{}", "--context", "prod").stderr
