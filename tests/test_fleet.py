"""A stack for each cluster: the runner on the real engine, and its example on three API servers."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

import pulumi_gpu_operator as gpu
from harness.cluster import Cluster
from harness.reference import ROOT


def merged(clusters):
    """A kubeconfig with a context for each cluster, and no current one."""
    own = {name: json.loads(cluster.kubeconfig.read_text()) for name, cluster in clusters.items()}
    lists = {key: [own[name][key][0] | {"name": name} for name in own] for key in ("clusters", "users")}
    contexts = [{"name": name, "context": {"cluster": name, "user": name}} for name in own]
    return json.dumps({"apiVersion": "v1", "kind": "Config", "contexts": contexts, **lists})


def test_each_cluster_gets_its_own_stack_and_a_failed_wave_stops_the_next(stack, tmp_path):
    with ExitStack() as running:
        names = ("staging", "training", "serving")
        clusters = {name: running.enter_context(Cluster(controller_manager=False)) for name in names}
        (kubeconfig := tmp_path / "kubeconfig").write_text(merged(clusters))
        project = stack(ROOT / "examples/fleet", kubeconfig=kubeconfig)

        def up():
            command = [sys.executable, project.folder / "fleet.py", "up"]
            return subprocess.run(command, env=project.env, capture_output=True, text=True, timeout=600)

        def versions():
            found = (cluster.get("deployment", "gpu-operator", "gpu-operator") for cluster in clusters.values())
            return [item and item["metadata"]["labels"]["app.kubernetes.io/version"] for item in found]

        rival = ("deployment", "gpu-operator", "--namespace=default")
        clusters["staging"].kubectl("create", *rival, "--image=gpu-operator")
        stopped = up()
        assert stopped.returncode == 1 and "existing-install" in stopped.stdout, stopped
        assert stopped.stdout.endswith("  staging: failed\nWave 2\n  training: not started\n  serving: not started\n")
        assert versions() == [None, None, None]

        clusters["staging"].kubectl("delete", *rival)
        assert (done := up()).returncode == 0, done.stdout
        assert versions() == ["v26.7.0", "v26.3.3", "v26.3.3"]
        outputs = json.loads(project.pulumi("stack", "output", "--json", "--stack=training").stdout)
        assert list(outputs["gpuOperator"]["pools"]) == ["train"]


def test_no_stack_starts_after_a_failure_and_a_preview_changes_nothing(stack, monkeypatch):
    project = stack("import pulumi\nassert pulumi.get_stack() != 'broken', 'no GPUs here'")
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    reported = []

    previewed = gpu.run_in_waves("preview", [["first"]], project.folder, report=reported.append)
    assert previewed.succeeded and previewed.summary() == "Wave 1\n  first: succeeded (create 1)"

    waves = [["first"], ["broken", "queued"], ["last"]]
    updated = gpu.run_in_waves("up", waves, project.folder, at_once=1, report=reported.append)
    assert not updated.succeeded
    assert [list(map(str, wave)) for wave in updated.waves] == [
        ["first: succeeded (create 1)"],
        ["broken: failed", "queued: not started"],
        ["last: not started"],
    ]
    assert [result.stack for result in reported] == ["first", "first", "broken"]
    assert "no GPUs here" in reported[-1].output
    stacks = json.loads(project.pulumi("stack", "ls", "--json").stdout)
    assert {each["name"] for each in stacks} == {"test", "first", "broken"}


@pytest.mark.parametrize(
    ("action", "waves", "message"),
    [
        ("destroy", [["a"]], "must be 'preview' or 'up'"),
        ("up", ["staging"], "Wave 1 must be a list"),
        ("up", [["a"], None], "Wave 2 must be a list"),
        ("up", [["a"], [""]], "Wave 2 must be a list"),
        ("up", [["a"], ["b", "a"]], "named twice: a"),
    ],
)
def test_a_mistake_in_the_call_is_refused_before_any_stack_runs(action, waves, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        gpu.run_in_waves(action, waves, tmp_path, report=pytest.fail)
