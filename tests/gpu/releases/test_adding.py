"""The generator, through `gpuop release add` and `chart`, on charts that the real `helm` reads."""

import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from chart import comparable
from e2e.programs import FROM_CONFIG, settings, succeeded
from harness.analyzer import Resource, analyze
from harness.charts import NFD, ChartDraft, tomorrows_chart
from harness.reference import needs_reference

pytestmark = [pytest.mark.engine, needs_reference]

FILE = "gpuop-releases/gpu-operator-v26.7.9.yaml"


@pytest.fixture(scope="module")
def tomorrow(tmp_path_factory):
    return tomorrows_chart().package(tmp_path_factory.mktemp("chart"))


def rendered(result):
    assert result.exit_code == 0, result.output
    return list(yaml.load_all(result.stdout, yaml.CSafeLoader))


def test_an_added_release_equals_its_chart_with_no_helm(gpuop, project, tomorrow, monkeypatch):
    added = gpuop("release", "add", tomorrow)
    assert (added.exit_code, added.stdout) == (0, f"{FILE}\n")
    assert "only `overrides` can set them: gfd.novelty." in added.stderr
    assert len((project / FILE).read_text().splitlines()) < 70
    (values := project / "values.yaml").touch()
    through_chart = rendered(gpuop("render", values, "--chart", tomorrow))

    monkeypatch.setenv("PATH", "")
    (project / "clusters").mkdir()
    monkeypatch.chdir(project / "clusters")
    ours = rendered(gpuop("render", values, "--release", "v26.7.9"))
    assert ours == through_chart
    assert comparable(item for item in ours if item["kind"] != "CustomResourceDefinition") == comparable(
        tomorrows_chart().objects.values()
    )
    images = gpuop("images", values, "--release", "26.7.9", "--node-os", "ubuntu24.04").stdout.split()
    assert {"nvcr.io/nvidia/driver:610.10.01-ubuntu24.04", "nvcr.io/nvidia/gpu-operator:v26.7.9"} <= set(images)
    assert gpuop("release", "list").stdout.splitlines()[-1].split() == ["v26.7.9", "added"]

    values.write_text("gfd: {novelty: more, nonsense: true}")
    findings = json.loads(gpuop("check", values, "--release", "v26.7.9", "--format", "json").stdout)["findings"]
    assert {(f["rule"], f["path"]) for f in findings if f["severity"] != "info"} == {
        ("unsupported-key", "gfd.novelty"),
        ("ignored-key", "gfd.nonsense"),
    }

    release = Resource("kubernetes:helm.sh/v3:Release", "gpu", {"chart": "gpu-operator", "version": "v26.7.9"})
    assert analyze(release, config={"settings": {"version": "v26.7.9"}}) == []


def test_a_release_that_was_never_seen_deploys(gpuop, tomorrow, cluster, stack, monkeypatch):
    gpu = stack(FROM_CONFIG, config=settings(version="v26.7.9"))
    monkeypatch.chdir(gpu.folder)
    assert gpuop("release", "add", tomorrow).exit_code == 0
    assert gpuop("pack", "baseline").exit_code == 0

    succeeded(gpu.up("--policy-pack", "policies/baseline"))
    policy = cluster.get("clusterpolicy", "cluster-policy")["spec"]
    assert (policy["driver"]["version"], policy["gfd"]["novelty"]) == ("610.10.01", "some")
    operator = cluster.get("deployment", "gpu-operator", "gpu-operator")
    assert operator["spec"]["template"]["spec"]["containers"][0]["image"] == "nvcr.io/nvidia/gpu-operator:v26.7.9"
    assert cluster.get("crd", "fans.nvidia.com")
    account = "system:serviceaccount:gpu-operator:gpu-operator"
    assert cluster.kubectl("auth", "can-i", "get", "jobs", "--as", account).strip() == "yes"

    # The guard still knows the old side once the file has gone.
    (gpu.folder / FILE).unlink()
    assert "gpuop release add v26.7.9" in gpu.preview().text
    gpu.configure(settings(version="v26.7.0"))
    assert "goes back from v26.7.9 to v26.7.0" in gpu.preview().text


def test_a_version_is_pulled_from_the_repository(gpuop, project, tomorrow, tmp_path, monkeypatch):
    for name in ("HELM_CACHE_HOME", "HELM_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    subprocess.run(["helm", "repo", "index", tomorrow.parent], check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tomorrow.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        repository = f"http://someone:hunter2@127.0.0.1:{server.server_port}"
        results = [gpuop("release", "add", version, "--repo", repository) for version in ("26.7.9", "26.7.8", "26.3.1")]
        server.shutdown()
    found, absent, shipped = results
    assert (found.exit_code, absent.exit_code, shipped.exit_code) == (0, 2, 0)
    assert "not found" in absent.stderr
    assert "hunter2" not in absent.output
    assert "nothing to add" in shipped.stderr
    assert [file.name for file in (project / "gpuop-releases").iterdir()] == ["gpu-operator-v26.7.9.yaml"]


def test_a_file_that_differs_is_replaced_only_by_force(gpuop, project, tomorrow):
    (project / FILE).parent.mkdir()
    (project / FILE).write_text("mine")
    assert gpuop("release", "add", tomorrow).exit_code == 2
    assert (project / FILE).read_text() == "mine"
    assert gpuop("release", "add", tomorrow, "--force").exit_code == 0
    assert "610.10.01" in (project / FILE).read_text()


def test_what_is_not_carried_over_is_said_when_added_and_when_used(gpuop, project, tmp_path):
    draft = ChartDraft("v26.11.0")
    draft.objects["Deployment/gpu-operator"]["spec"]["template"]["spec"]["containers"][0]["args"].append("--new")
    draft.objects["ClusterRole/gpu-operator"]["rules"].append({"nonResourceURLs": ["/metrics"], "verbs": ["get"]})
    draft.objects["service"] = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "webhook"}}
    hook = {"name": "migrate", "annotations": {"helm.sh/hook": "pre-upgrade"}}
    draft.objects["hook"] = {"apiVersion": "batch/v1", "kind": "Job", "metadata": hook}
    del draft.objects[f"Deployment/gpu-operator-{NFD}-gc"]
    draft.policy["fans"] = {"repository": "nvcr.io/nvidia", "image": "fans", "version": "v1"}
    del draft.fields_of("ClusterPolicy")["gfd"]["properties"]["hostNetwork"]
    gaps = [
        "Deployment/gpu-operator differs from the chart's at spec.template.spec.containers.gpu-operator.args.",
        "ClusterRole/gpu-operator differs from the chart's at rules.nonResourceURLs.",
        "The chart creates Service/webhook,",
        "The chart runs the hook Job/migrate,",
        f"This library creates Deployment/gpu-operator-{NFD}-gc,",
        "The image at `fans` is new",
    ]
    said = gpuop("release", "add", draft.write(tmp_path / "chart")).stderr
    (project / "gpu.yaml").write_text("{kind: GpuOperator, version: v26.11.0, gfd: {hostNetwork: true}}")
    checked = gpuop("check", "gpu.yaml").stdout
    assert [gap for gap in gaps if gap not in said or gap not in checked] == []
    assert "[chart-of-unknown-series]" in checked
    assert "error: gfd.hostNetwork [field-not-in-chart]" in checked


@pytest.mark.parametrize("version", ["v24.6.0", "v25.3.2", "v26.7.0"])
def test_the_chart_of_a_shipped_release_gives_that_release(gpuop, project, tmp_path, version):
    result = gpuop("release", "add", ChartDraft(version, like=version).write(tmp_path / "chart"))
    assert (result.exit_code, result.stderr) == (0, f"This library ships {version}, so there is nothing to add.\n")
    assert not (project / "gpuop-releases").exists()


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda draft: draft.about.update(name="nginx"), "the chart `nginx`, not NVIDIA's"),
        (lambda draft: draft.about.update(appVersion="main-latest"), "as in a Git checkout"),
        (lambda draft: draft.about.update(appVersion="v23.9.2"), "Use v24.6.0 or later"),
        (lambda draft: draft.crds.pop("ClusterPolicy"), "it has no CustomResourceDefinition/clusterpolicies"),
        (lambda draft: draft.policy["mig"].update(strategy="novel"), "default for `mig.strategy` is of a form"),
        (lambda draft: draft.policy["driver"].update(version="610.10.01"), "Name it in `chart` (--chart) instead"),
    ],
)
def test_a_wrong_chart_is_refused(gpuop, project, tmp_path, edit, reason):
    edit(draft := ChartDraft("v26.3.3", like="v26.3.3"))
    result = gpuop("release", "add", draft.write(tmp_path / "chart"))
    assert result.exit_code == 2
    assert reason in result.stderr
    assert not (project / "gpuop-releases").exists()


def test_what_is_no_chart_is_refused(gpuop, project, tomorrow, monkeypatch):
    (project / "cut.tgz").write_bytes(tomorrow.read_bytes()[:2000])
    (project / "values.yaml").touch()
    assert "Chart.yaml" in gpuop("release", "add", project).stderr
    assert "fails on the chart" in gpuop("release", "add", "cut.tgz").stderr
    assert "no file or folder at" in gpuop("release", "add", "nvidia/gpu-operator").stderr
    other = gpuop("render", "values.yaml", "--chart", tomorrow, "--release", "v26.3.3")
    assert "asks for v26.3.3, but the chart is v26.7.9" in other.stderr
    monkeypatch.setenv("PATH", "")
    assert "`helm` program, which is not on PATH" in gpuop("release", "add", tomorrow).stderr
