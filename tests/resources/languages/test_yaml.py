"""The components as a Pulumi package, through the real CLI and the plugin on PATH."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest

from clouds.oke.stand_in import install_oci
from clouds.test_pools import described
from e2e.programs import ROOT, kept, start_job, succeeded
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

SETTINGS = """
    config:
      token: {type: string, secret: true}
    resources:
      unknown:
        type: kubernetes:core/v1:ConfigMap
        properties: {metadata: {name: unknown, namespace: default}}
      gpu:
        type: gpuop:index:GpuOperator
        properties:
          version: v26.7.0
          daemonsets: {annotations: {origin: "${unknown.metadata.uid}"}}
          driver:
            version: "580"
            usePrecompiled: true
            upgradePolicy: {maxParallelUpgrades: 2, maxUnavailable: 3}
          toolkit: {env: [{name: TOKEN, value: "${token}"}]}
          pools:
            - {name: serve, gpu: A100-40GB, os: ubuntu24.04, sharing: {mig: {profiles: {3g.20gb: 2}}}}
          wait: {enabled: false}
    outputs:
      resource: ${gpu.pools.serve.resourceName}
"""

SAME_IN_PYTHON = """
    import pulumi
    import pulumi_kubernetes as k8s
    import pulumi_gpu_operator as gpu

    unknown = k8s.core.v1.ConfigMap("unknown", metadata={"name": "unknown", "namespace": "default"})
    operator = gpu.GpuOperator("gpu", gpu.GpuOperatorArgs(
        version="v26.7.0",
        daemonsets=gpu.Daemonsets(annotations={"origin": unknown.metadata.uid}),
        driver=gpu.Driver(
            version="580",
            use_precompiled=True,
            upgrade_policy=gpu.UpgradePolicy(max_parallel_upgrades=2, max_unavailable=3),
        ),
        toolkit=gpu.Toolkit(env=[gpu.EnvVar(name="TOKEN", value=pulumi.Config().require_secret("token"))]),
        pools=[gpu.Pool(name="serve", gpu="A100-40GB", os="ubuntu24.04", sharing=gpu.Mig(profiles={"3g.20gb": 2}))],
        wait=gpu.Wait(enabled=False),
    ))
    pulumi.export("resource", operator.pools["serve"]["resourceName"])
"""


def test_the_cli_accepts_the_schema(stack):
    result = stack().pulumi("package", "get-schema", shutil.which("pulumi-resource-gpuop"))
    assert result.ok, result
    resources = json.loads(result.stdout)["resources"]
    assert {"gpuop:index:GpuOperator", "gpuop:index:OkeGpuAddons", "gpuop:index:EksGpuNodePool"} <= resources.keys()
    assert resources["gpuop:index:GpuOperator"]["inputProperties"].keys() == fields(GpuOperatorArgs).keys()


def test_the_generated_python_sdk_imports(stack):
    project = stack()
    result = project.pulumi("package", "gen-sdk", shutil.which("pulumi-resource-gpuop"), "--language=python")
    assert result.ok, result
    sdk = project.folder / "sdk/python"
    # It asks for its own version, as if it were installed.
    (sdk / "pulumi_gpuop-1.0.dist-info").mkdir()
    (sdk / "pulumi_gpuop-1.0.dist-info/METADATA").write_text("Name: pulumi_gpuop\nVersion: 1.0.0\n")
    use = (
        "import pulumi_gpuop as g; print(g.GpuOperatorArgs(driver=g.settings.DriverArgs(version='580')).driver.version)"
    )
    assert subprocess.check_output([sys.executable, "-c", use], cwd=sdk, text=True) == "580\n"


def test_yaml_with_a_secret_and_an_unknown_gets_the_objects_that_python_does(cluster, stack):
    demo = stack(SETTINGS, runtime="yaml")
    assert demo.pulumi("config", "set", "--secret", "token", "hunter2").ok
    preview = demo.preview("--diff")
    assert preview.ok, preview
    assert "kubernetes:nvidia.com/v1:ClusterPolicy" in {step.type for step in preview.steps}
    update = demo.up()
    assert update.ok, update
    assert "hunter2" not in preview.text + update.text + json.dumps(demo.state())
    assert demo.outputs() == {"resource": "nvidia.com/gpu"}
    spec = cluster.get("clusterpolicy", "cluster-policy")["spec"]
    assert spec["toolkit"]["env"] == [{"name": "TOKEN", "value": "hunter2"}]
    assert spec["daemonsets"]["annotations"] == {
        "origin": cluster.get("configmap", "unknown", "default")["metadata"]["uid"]
    }

    # The same stack, now in Python: every Kubernetes object keeps its URN and its content.
    (demo.folder / "Pulumi.yaml").write_text("name: test\nruntime: python\n")
    (demo.folder / "__main__.py").write_text(textwrap.dedent(SAME_IN_PYTHON))
    again = demo.preview()
    assert again.ok, again
    assert [step for step in again.steps if not step.type.startswith("pulumi:providers:")] == []


def test_gpu_stack_keeps_the_cloud_pool_and_the_add_ons_that_deploy_made(cluster, stack, tmp_path):
    oci = tmp_path / "oci"
    description = described("oke", {"imageId": "image"}, None, {"okeAddons": {"clusterId": "cluster"}})
    site = stack((ROOT / "__main__.py").read_text(), config={"gpuOperator": description}, env=install_oci(oci))
    (oci / "kubeconfig").write_text(cluster.kubeconfig.read_text())
    succeeded(site.up())
    assert "create my-gpus" in (oci / "calls").read_text()
    (oci / "calls").write_text("")
    cluster.add_gpu_node("a-0", labels={"gpuop/pool": "my-gpus"})
    start_job(cluster, "training", "a-0")

    resources = {"gpu": {"type": "gpuop:index:GpuStack", "properties": description}}
    program = {"name": "test", "runtime": "yaml", "resources": resources, "outputs": {"ids": "${gpu.nodePoolIds}"}}
    (site.folder / "Pulumi.yaml").write_text(json.dumps(program))
    site.configure({})
    succeeded(site.up())
    assert (oci / "calls").read_text() == ""
    assert site.outputs()["ids"].keys() == {"my-gpus"}
    kept(site.destroy(), "training on a-0")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("driver: {usePrecompiled: true}", "precompiled-needs-branch"), ("namespace: GPU", "Must be a DNS label")],
)
def test_a_mistake_in_yaml_is_refused_without_a_traceback(stack, settings, expected):
    program = f"resources: {{gpu: {{type: 'gpuop:index:GpuOperator', properties: {{{settings}}}}}}}"
    result = stack(program, runtime="yaml").preview()
    assert not result.ok
    assert expected in result.text
    assert "Traceback" not in result.text
