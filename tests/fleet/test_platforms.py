from typing import get_args

import pytest

from pulumi_gpu_operator.core.release import last_patches
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.fleet.platforms import PLATFORMS
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import Platform
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check

K3S_SOCKET = "/run/k3s/containerd/containerd.sock"
# These patches cannot work on these platforms, whatever the preset.
BROKEN = {
    **{(name, "v24.9.0"): {"toolkit-needs-containerd-command"} for name in ("k3s", "rke2", "microk8s")},
    **{(name, "v25.3.3"): {"release-ignores-runtime-paths"} for name in ("k3s", "rke2", "k0s", "microk8s")},
    ("talos", "v26.3.0"): {"release-fails-on-os-version"},
}


def rules_raised(tree, severity="error", **options):
    return {finding.rule for finding in check(resolve(tree, **options)) if finding.severity == severity}


def test_every_platform_has_a_preset():
    assert set(get_args(Platform)) == set(PLATFORMS)


@pytest.mark.parametrize("version", shipped_versions())
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_preset_passes_baseline_and_adds_no_warning(platform, version):
    assert rules_raised({"platform": platform, "version": version}) == BROKEN.get((platform, version), set())
    tree = {"version": version, "pools": [{"name": "gpus"}]}
    assert rules_raised({**tree, "platform": platform}, "warning") <= rules_raised(tree, "warning")


@pytest.mark.parametrize("version", last_patches(shipped_versions()).values())
def test_the_api_server_accepts_every_preset(cluster, version):
    base = resolve({"version": version})
    cluster.apply([*render.crds(base), render.objects(base)[0]])
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    distinct = {
        repr(o): o for name in PLATFORMS for o in render.objects(resolve({"platform": name, "version": version}))
    }
    # Only OpenShift serves this kind; the comparison with the chart covers it.
    objects = [item for item in distinct.values() if item["kind"] != "SecurityContextConstraints"]
    flags = ("--server-side", "--dry-run=server", "--validate=strict", "-o", "name")
    accepted = cluster.kubectl("apply", *flags, "-f", "-", input=dump_yaml(*objects))
    assert len(accepted.split()) == len(objects)


def test_the_users_variables_join_the_presets_and_beat_them():
    env = [{"name": "CONTAINERD_CONFIG", "value": "/mine.toml"}, {"name": "OTHER", "value": "1"}]
    tree = {"platform": "k3s", "toolkit": {"env": env}}
    assert resolve(tree).env("toolkit") == {
        "CONTAINERD_CONFIG": "/mine.toml",
        "OTHER": "1",
        "CONTAINERD_SOCKET": K3S_SOCKET,
    }
    assert (rules_raised(tree), rules_raised(tree, "warning")) == (set(), {"platform-setting"})


def test_a_preset_follows_the_release():
    old, new = (resolve({"platform": "k0s", "version": version}).env("toolkit") for version in ("v25.3.4", "v25.10.1"))
    assert old["CONTAINERD_CONFIG"] == new["RUNTIME_DROP_IN_CONFIG"]


def test_containerd_is_left_alone_under_nri():
    assert resolve({"platform": "rke2", "cdi": {"nriPluginEnabled": True}}).env("toolkit") == {}


def test_aks_with_its_own_stack_gets_its_runtime_class():
    off = {"enabled": False}
    assert (
        resolve({"platform": "aks", "driver": off, "toolkit": off})["operator.runtimeClass"]
        == "nvidia-container-runtime"
    )


def test_values_that_helm_will_install_get_no_preset():
    assert rules_raised({"platform": "rke2"}, derive=False) == {"platform-setting"}
    assert "gke-needs-quota" in rules_raised({"platform": "gke-ubuntu"}, "warning", derive=False)


def test_gkes_quota_grows_with_the_pools():
    def pods(nodes):
        objects = render.objects(resolve({"platform": "gke", "pools": [{"name": "a", "nodes": nodes}]}))
        return next(int(item["spec"]["hard"]["pods"]) for item in objects if item["kind"] == "ResourceQuota")

    assert pods(2000) > 2000 * 10 > pods(1) > 100
