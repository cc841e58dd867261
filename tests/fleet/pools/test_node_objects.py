"""A rendered Node is a patch of someone else's object, so no GitOps tool may delete it."""

import json

import yaml
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop

ARGO, FLUX = "argocd.argoproj.io/sync-options", "kustomize.toolkit.fluxcd.io/prune"
OWN = {"name": "n2", "annotations": {ARGO: "ServerSideApply=true, Prune=confirm"}}
SETTINGS = {
    "pools": [{"name": "a", "gpu": "H100-80GB", "nodeNames": ["n1"], "sharing": {"mig": {"profiles": {"1g.10gb": 7}}}}],
    "extraObjects": [{"apiVersion": "v1", "kind": "Node", "metadata": OWN}],
}


def assert_kept(documents):
    nodes = {item["metadata"]["name"]: item["metadata"] for item in documents if item["kind"] == "Node"}
    assert {name: (node["annotations"][ARGO], node["annotations"][FLUX]) for name, node in nodes.items()} == {
        "n1": ("Prune=false,Delete=false", "disabled"),
        "n2": ("ServerSideApply=true,Prune=false,Delete=false", "disabled"),
    }


def test_the_command_marks_every_node():
    result = CliRunner().invoke(gpuop, ["render", "-", "--no-crds"], json.dumps({"kind": "GpuOperator", **SETTINGS}))
    assert_kept(yaml.safe_load_all(result.stdout))


def test_render_mode_marks_every_node(stack):
    project = stack(f"""
        import pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

        files = k8s.Provider("files", kubeconfig="", render_yaml_to_directory="manifests")
        args = gpu.merge({SETTINGS!r}, {{"nfd": {{"enabled": False}}, "manage": {{"crds": "skip"}}}})
        gpu.GpuOperator("gpu", args, pulumi.ResourceOptions(providers=[files]))
    """)
    result = project.up()
    assert result.ok, result
    assert_kept(yaml.safe_load(file.read_text()) for file in project.folder.glob("manifests/*/*.yaml"))
