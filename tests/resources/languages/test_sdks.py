"""The TypeScript and Go examples, compiled against generated SDKs and deployed."""

import json
import re
import shutil
import subprocess
import sys

from e2e.programs import ROOT, kept, object_steps, start_job, succeeded, uids
from harness import language_host

SAME_IN_PYTHON = """
    import pulumi
    import pulumi_gpu_operator as gpu

    login = {"username": "robot", "password": pulumi.Config().require_secret("registryPassword")}
    serve = {
        "name": "serve",
        "gpu": "A100-40GB",
        "os": "ubuntu24.04",
        "taints": ["team=ml:NoSchedule"],
        "sharing": {"timeSlicing": {"replicas": 4}},
    }
    gpu.deploy("gpu", {
        "version": "v26.7.0",
        "driver": {"version": "580", "usePrecompiled": True},
        "mirror": {"registry": "registry.example.com", "login": login},
        "pools": [serve],
        "wait": {"enabled": False},
    })
"""
OUTPUTS = {
    "nodeSelector": {"nvidia.com/gpu.present": "true"},
    "tolerations": [{"key": "team", "operator": "Equal", "value": "ml", "effect": "NoSchedule"}],
    "resourceName": "nvidia.com/gpu",
}


def compiled(example, tmp_path):
    folder = shutil.copytree(ROOT / "examples" / example, tmp_path / example)
    command = subprocess.check_output([sys.executable, "-m", "tools.sdks", folder], cwd=ROOT)
    return language_host.serve(json.loads(command), folder)


def configured(stack, program=""):
    site = stack(program, config={"wait": "false"})
    succeeded(site.pulumi("config", "set", "--secret", "registryPassword", "hunter2"))
    return site


def test_typescript_deploys_and_cannot_be_destroyed_under_a_job(cluster, stack, tmp_path):
    cluster.add_gpu_node("gpu-0")
    site = configured(stack)
    with compiled("typescript", tmp_path) as typescript:
        update = site.up(typescript, "--skip-preview=false")
    assert ("create", "ClusterPolicy") in object_steps(update)
    assert site.outputs() == OUTPUTS
    assert "hunter2" not in update.text + json.dumps(site.state())
    spec = cluster.get("clusterpolicy", "cluster-policy")["spec"]
    assert spec["toolkit"]["repository"].startswith("registry.example.com/")

    start_job(cluster, "training", "gpu-0")
    kept(site.destroy(), "training on gpu-0")


def test_go_takes_over_a_busy_stack_that_python_deployed(cluster, stack, tmp_path):
    cluster.add_gpu_node("gpu-0")
    site = configured(stack, SAME_IN_PYTHON)
    succeeded(site.up())
    start_job(cluster, "training", "gpu-0")
    objects, spec = uids(cluster), cluster.get("clusterpolicy", "cluster-policy")["spec"]

    with compiled("go", tmp_path) as go:
        update = site.up(go)
        # Each object's mark names its component, whose URN has changed.
        assert {op for op, _ in object_steps(update)} == {"update"}
        assert site.preview(go).steps == []
    assert site.outputs() == OUTPUTS
    assert "hunter2" not in update.text + json.dumps(site.state())
    assert uids(cluster) == objects
    assert cluster.get("clusterpolicy", "cluster-policy")["spec"] == spec


def test_the_manual_shows_the_examples_as_they_are():
    page = (ROOT / "docs/languages.md").read_text()
    shown = dict(re.findall(r"^```(typescript|go)\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    assert shown["typescript"] == (ROOT / "examples/typescript/index.ts").read_text()
    assert shown["go"] in (ROOT / "examples/go/main.go").read_text()


def test_the_generator_has_the_module_versions_of_the_cli():
    def versions(module):
        return dict(re.findall(r"^\t(\S+) (v\S+)", (ROOT / "tools" / module / "go.mod").read_text(), re.MULTILINE))

    generator, cli = versions("sdks"), versions("engine/cli")
    assert "github.com/pulumi/pulumi/pkg/v3" in generator
    assert {name: version for name, version in generator.items() if cli.get(name, version) != version} == {}
