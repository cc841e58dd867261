"""No release stands in for another in silence."""

import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import pulumi_gpu_operator
from harness.analyzer import Resource, analyze
from pulumi_gpu_operator.core.catalog import Catalog
from pulumi_gpu_operator.core.release import Behaviour
from pulumi_gpu_operator.core.tree import difference, merge
from pulumi_gpu_operator.gpu.releases import RELEASES, shipped_versions, stops_between
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.resolve.stored import stored_config

ADDED = "version: v26.7.9\nbasedOn: v26.7.0\n"
FILE = Path("gpuop-releases/gpu-operator-v26.7.9.yaml")


def write(name, tree):
    Path(name).write_text(yaml.safe_dump(tree))
    return name


def application(version, **values):
    source = {"chart": "gpu-operator", "targetRevision": version, "helm": {"valuesObject": values}}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "gpu-operator"}}
    return write(f"{version}.yaml", {**head, "spec": {"source": source}})


def policy(version):
    head = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "cluster-policy"}}
    return write("policy.yaml", {**head, "spec": {"validator": {"version": f"{version}-ubi8"}}})


def model(version):
    return write("gpu.yaml", {"kind": "GpuOperator", "version": version})


def add(text=ADDED):
    FILE.parent.mkdir(exist_ok=True)
    FILE.write_text(text)


def findings(result):
    return {(f["rule"], f["path"]): f for f in json.loads(result.stdout)["findings"]}


@pytest.mark.parametrize("form", [application, policy, model])
def test_a_release_that_is_not_known_is_refused_or_kept_as_written(gpuop, form):
    file = form("v26.7.9")
    for arguments in (["render"], ["images", "--node-os=ubuntu24.04"], ["plan"], ["impact", application("v26.7.0")]):
        result = gpuop(*arguments, file)
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"{file}:" in result.stderr
        assert "gpuop release add v26.7.9" in result.stderr
    assert 'version="v26.7.9"' in gpuop("import", file).stdout
    checked = gpuop("check", file)
    assert "[unknown-release]" in checked.stdout
    assert checked.exit_code == (form is model)

    add()
    assert gpuop("render", file, "--no-crds").exit_code == 0


def test_import_keeps_a_pin_that_equals_a_neighbours_default(gpuop):
    assert "595.91.07" in gpuop("import", application("v26.7.9", driver={"version": "595.91.07"})).stdout


def test_check_judges_what_it_can_of_a_release_that_is_not_known(gpuop):
    file = application("v23.9.2", driver={"enabeld": False, "version": "535.104.12-ubuntu22.04"}, gfd={"zzz": 1})
    result = gpuop("check", file, "--pack", "production", "--format", "json")
    found = {(rule, path.rpartition(".")[2]): f["severity"] for (rule, path), f in findings(result).items()}
    assert found["ignored-key", "enabeld"] == found["os-suffix-in-version", "version"] == "error"
    assert found["ignored-key", "zzz"] == "warning"
    # The toolkit of the oldest shipped release is vulnerable, but it is not this release's.
    assert findings(result)["vulnerable-toolkit", ""]["message"].startswith("Not checked")
    assert "cannot be added" in result.stdout


def test_a_pack_says_that_a_release_is_not_known():
    release = Resource("kubernetes:helm.sh/v3:Release", "gpu", {"chart": "gpu-operator", "version": "v26.7.9"})
    assert {(each.rule, each.level) for each in analyze(release)} == {("unknown-release", "advisory")}


def test_an_assumed_release_is_named(gpuop):
    values = write("values.yaml", {"gfd": {"enabled": False}})
    for command in ("check", "render", "import"):
        assert "v26.7.0 is assumed" in gpuop(command, values).output
    assert "assumed" not in gpuop("check", values, "--release", "v26.7.0").output
    told = gpuop("impact", values, values).stderr
    assert "OLD names no release, so v26.7.0 is assumed" in told
    assert "NEW names no release, so v26.7.0 is assumed" in told
    assert json.loads(gpuop("impact", values, application("v26.3.2"), "--format", "json").stdout)["releases"] == {
        "old": {"version": "v26.7.0", "assumed": True},
        "new": {"version": "v26.3.2", "assumed": False},
    }


def test_a_patch_bump_through_helm_evicts_by_its_label(gpuop):
    def evicts(**values):
        files = [application(version, **values) for version in ("v26.3.2", "v26.3.3")]
        return json.loads(gpuop("impact", *files, "--format", "json").stdout)["evictsGpuWorkloads"]

    assert evicts()
    # The label reaches neither the chart's NVIDIADriver nor our own objects.
    assert not evicts(driver={"nvidiaDriverCRD": {"enabled": True}})
    assert not impact(resolve({"version": "v26.3.2"}), resolve({"version": "v26.3.3"})).evicts_gpu_workloads


def test_a_patch_that_edits_the_drivers_pod_restarts_it_whatever_is_pinned():
    pinned = {"driver": {"version": "580.95.05", "manager": {"version": "v0.9.0"}}}
    old, new = (resolve({"version": version, **pinned}) for version in ("v25.10.0", "v25.10.1"))
    assert impact(old, new).restarted["nvidia-driver-daemonset"] == ["version"]
    assert impact(old, new).evicts_gpu_workloads


@pytest.mark.parametrize(("system", "evicts"), [("sles15.7", True), ("ubuntu24.04", False)])
def test_a_patch_may_edit_the_drivers_pod_on_one_system_only(system, evicts):
    pools = [{"name": "a", "os": system, "kernel": "6.8.0-60-generic"}]
    settings = {"driver": {"usePrecompiled": True, "version": "580"}, "pools": pools}
    old, new = (resolve({"version": version, **settings}) for version in ("v26.3.0", "v26.3.1"))
    assert impact(old, new).evicts_gpu_workloads is evicts


def test_code_asks_for_behaviours_by_name():
    files = Path(pulumi_gpu_operator.__file__).parent.rglob("*.py")
    assert [file.name for file in files if re.search(r'\.(since|until)\("|\.series == \(', file.read_text())] == []


def test_an_added_patch_may_edit_any_pod():
    add()
    lines = impact(resolve({}), resolve({"version": "v26.7.9"})).lines()
    assert lines[0].startswith("may restart nvidia-driver-daemonset")


def test_an_add_on_is_of_its_own_release(gpuop):
    def addon(version):
        return {"okeAddons": {"gpuOperator": {"enabled": True, "version": version}}, "driver": {"enabled": True}}

    assert resolve(addon("v25.10.0"))["driver.version"] == "580.95.05"
    newer = write("oke.yaml", {"kind": "GpuOperator", **addon("v25.10.9")})
    assert "v25.10.9" in gpuop("render", newer, "--to", "oke").stdout
    assert "gpuop release add v25.10.9" in gpuop("images", newer, "--node-os", "ubuntu24.04").stderr
    assert impact(resolve(addon("v25.10.1")), resolve(addon("v25.10.9"))).evicts_gpu_workloads

    # A stack may have stored a neighbour's defaults for it, and must not seem to change now.
    stored = stored_config(addon("v25.10.0"), resolve(addon("v25.10.1")).values)
    assert impact(stored, resolve(addon("v25.10.0"))).lines() == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "Must be a map"),
        (ADDED + "images: [", "Is not YAML"),
        (ADDED.replace("7.9", "7.8"), "`version` must be v26.7.9"),
        (ADDED.replace("7.0", "9.0"), "`basedOn` must be a release"),
        (ADDED + "images: {driver: 1}", "`images` is not in the form"),
        (ADDED + "defaults: {operator: null}", "`defaults` is not in the form"),
        (ADDED + "permissions: {Role: {/pods: [get]}}", "must be verbs"),
        (ADDED + "defaults: {driver: {env: 3}}", "is wrong at `defaults.driver.env`"),
    ],
)
def test_a_damaged_file_is_named(gpuop, text, reason):
    add(text)
    result = gpuop("render", model("v26.7.9"))
    assert result.exit_code == 2
    assert FILE.name in result.stderr
    assert reason in result.stderr


def test_added_releases_are_found_within_the_repository_or_by_the_variable(project, monkeypatch):
    add()
    (project / "other" / ".git").mkdir(parents=True)
    monkeypatch.chdir(project / "other")
    assert RELEASES.find("v26.7.9") is None
    monkeypatch.setenv("GPUOP_RELEASES", str(project / FILE.parent))
    assert RELEASES.find("v26.7.9").version == "v26.7.9"


def test_a_release_is_loaded_without_the_files_of_the_others(project):
    for version in shipped_versions():
        needed = version in ("v24.6.2", "v26.7.0")
        (project / f"{version}.yaml").write_text((RELEASES.folder / f"{version}.yaml").read_text() if needed else "[")
    assert Catalog("gpu-operator", project).release("v24.6.2") == RELEASES.release("v24.6.2")


def test_upgrade_advice_names_one_stop_in_each_series():
    assert stops_between("v24.9.0", "v26.3.1") == ["v25.3.4", "v25.10.1"]
    assert stops_between("v25.3.0", "v25.10.1") == []
    skipping = impact(resolve({"version": "v25.3.1"}), resolve({"version": "v26.3.0"})).warnings
    assert "Go through v25.10.1." in [finding.fix for finding in skipping]


def test_a_range_is_exact_to_the_patch_or_covers_a_series():
    def having(behaviour):
        return [version for version in shipped_versions() if RELEASES.release(version).has(behaviour)]

    assert having(Behaviour(since="25.3.3", until="25.10.0")) == ["v25.3.3", "v25.3.4", "v25.10.0"]
    assert having(Behaviour(since="25.10", until="25.10")) == ["v25.10.0", "v25.10.1"]


keys = st.sampled_from("abc")
trees = st.dictionaries(keys, st.recursive(st.text("xy") | st.just([]), lambda inner: st.dictionaries(keys, inner)))


@given(trees, trees)
def test_a_difference_laid_over_its_base_gives_the_whole(base, whole):
    assert merge(base, difference(base, whole)) == whole
