"""Most of a run is spent importing, so a process must not import what its input does not need."""

import subprocess
import sys

import pulumi_gpu_operator as gpu


def modules_after(code):
    program = f"import sys\n{code}\nprint(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    return {name.removeprefix("pulumi_gpu_operator.") for name in output.splitlines()[-1].split()}


def test_the_gates_provider_does_not_import_the_model():
    assert "pydantic" not in modules_after("import pulumi_gpu_operator.resources.gate_steps")


def test_a_check_of_plain_values_defines_no_class_of_a_cloud_a_crd_or_an_unused_section(tmp_path):
    (values := tmp_path / "values.yaml").write_text("driver: {version: 580.126.20}")
    check = f"from pulumi_gpu_operator.cli.app import gpuop\ngpuop(['check', {str(values)!r}], standalone_mode=False)"
    loaded = modules_after(f"sys.exit = lambda status: None\n{check}")
    assert "gpu.rules.driver" in loaded
    unneeded = {"pulumi", "network.model.args", "clouds.model", "clouds.oke.addon_model", "stack.model.verify"}
    unneeded |= {"gpu.model.alerts", "gpu.model.rollout", "gpu.model.status", "nfd.model.custom_resources"}
    assert not loaded & unneeded


def test_a_program_imports_only_the_products_and_clouds_that_it_names():
    loaded = modules_after("import pulumi_gpu_operator as gpu\ngpu.GpuOperator, gpu.GpuOperatorArgs, gpu.Driver")
    assert "resources.operator" in loaded
    assert not loaded & {"resources.cloud.pool", "resources.oke_addons", "clouds.model", "network.model.args"}


def test_every_public_name_resolves_and_a_settings_class_needs_no_pulumi():
    settings = "import pulumi_gpu_operator as gpu\ngpu.EksPool, gpu.NetworkOperatorArgs, gpu.GpuOperatorArgs"
    assert "pulumi" not in modules_after(settings)
    assert [name for name in dir(gpu) if getattr(gpu, name).__name__ != name] == []
