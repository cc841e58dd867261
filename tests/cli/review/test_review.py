"""`gpuop review` on real Git repositories."""

import json
import re
import shutil

import pytest
import yaml
from click.testing import CliRunner

from pulumi_gpu_operator.cli.app import gpuop

LABEL = {"daemonsets": {"labels": {"team": "ml"}}}
HARMLESS = {"dcgmExporter": {"env": [{"name": "DCGM_EXPORTER_INTERVAL", "value": "5000"}]}}
WRONG = {"mig": {"strategy": "both"}}
EVICTS, UNKNOWN, REMOVED = ["driver-evicts"], ["impact-unknown"], ["install-removed"]


def release(values=None, version="v26.3.3", name="gpu-operator", **spec):
    chart = {"spec": {"chart": "gpu-operator", "version": version}}
    return {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": {"name": name, "namespace": "gpu-operator"},
        "spec": {"chart": chart, "values": values or {}, **spec},
    }


def application(*value_files):
    chart = {"chart": "gpu-operator", "targetRevision": "v26.3.3", "helm": {"valueFiles": list(value_files)}}
    spec = {"destination": {"namespace": "gpu-operator"}, "sources": [chart, {"ref": "values"}]}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "gpu"}, "spec": spec}


def sync(path, **spec):
    header = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "apps"}}
    return {**header, "spec": {"path": path, **spec}}


def hazards(review):
    return {each["file"]: sorted({one["rule"] for one in each["hazards"]}) for each in review["installs"]}


def only(review):
    (install,) = review["installs"]
    return install


def shared_base():
    no_driver = {"patch": yaml.safe_dump(release({"driver": {"enabled": False}}))}
    return {
        "base/release.yaml": release(),
        "base/kustomization.yaml": {"resources": ["release.yaml"]},
        "a/kustomization.yaml": {"resources": ["../base"]},
        "b/kustomization.yaml": {"resources": ["../base"], "patches": [no_driver]},
    }


def test_only_touched_installs_and_new_findings_are_reported(repo):
    ignored = {"operator": {"noSuchKey": 1}}
    repo.commit({"a.yaml": release(ignored), "b.yaml": release(WRONG), "other.yaml": {"kind": "Service"}})
    quiet = repo.review({"a.yaml": "# A comment\n" + yaml.safe_dump(release(ignored)), "other.yaml": {"kind": "Pod"}})
    assert (quiet["passes"], quiet["installs"], len(quiet["untouched"])) == (True, [], 2)

    harmless = repo.review({"a.yaml": release(HARMLESS | ignored)})
    install = only(harmless)
    assert harmless["passes"]
    assert (install["restarted"], install["evictsGpuWorkloads"]) == (["nvidia-dcgm-exporter"], False)
    assert (install["findings"], install["olderFindings"]) == ([], 1)

    wrong = repo.review({"a.yaml": release(WRONG | ignored)})
    (finding,) = only(wrong)["findings"]
    assert (wrong["passes"], finding["file"], finding["path"]) == (False, "a.yaml", "spec.values.mig.strategy")


def test_a_patch_bump_evicts_whatever_release_is_declared(repo):
    repo.commit({"a.yaml": release(version="v26.3.2"), ".gpuop.yaml": {"version": "v26.3.3"}})
    review = repo.review({"a.yaml": release()}, "--release=v26.3.3")
    assert (only(review)["releases"]["old"], only(review)["evictsGpuWorkloads"]) == ("v26.3.2", True)
    assert not review["passes"]


def test_a_values_file_reaches_the_applications_that_name_it(repo):
    apps = {f"{name}.yaml": application("$values/common.yaml") for name in "ab"}
    repo.commit({**apps, "c.yaml": application(), "common.yaml": HARMLESS})
    assert hazards(repo.review({"common.yaml": LABEL})) == {"a.yaml": EVICTS, "b.yaml": EVICTS}
    assert hazards(repo.review({}, "a.yaml")) == {"a.yaml": EVICTS}
    assert hazards(repo.review({"common.yaml": None})) == {"a.yaml": UNKNOWN, "b.yaml": UNKNOWN}


def test_an_application_is_found_through_an_umbrella_that_it_does_not_name(repo):
    def app(values):
        source = {"path": "charts/gpus", "helm": {"valueFiles": ["values.yaml"], "valuesObject": {"nv": values}}}
        return {**application(), "spec": {"source": source}}

    dependency = {"name": "gpu-operator", "alias": "nv", "version": "v26.3.3"}
    chart = {"apiVersion": "v2", "name": "gpus", "dependencies": [dependency]}
    repo.commit({"app.yaml": app({}), "charts/gpus/Chart.yaml": chart, "charts/gpus/values.yaml": ""})
    assert hazards(repo.review({"app.yaml": app(LABEL)})) == {"app.yaml": EVICTS}


def test_a_cluster_that_leaves_an_application_set_or_an_application_is_not_passed_over(repo):
    def application_set(*clusters):
        template = {"metadata": {"name": "gpu-{{name}}"}, "spec": application()["spec"]}
        spec = {"generators": [{"list": {"elements": [{"name": each} for each in clusters]}}], "template": template}
        return {**application(), "kind": "ApplicationSet", "spec": spec}

    repo.commit({"set.yaml": application_set("east", "west"), "app.yaml": application()})
    review = repo.review({"set.yaml": application_set("east", "north")})
    assert sorted(each["status"] for each in review["installs"]) == ["added", "removed"]
    elsewhere = application()
    elsewhere["spec"]["destination"]["name"] = "another"
    assert hazards(repo.review({"app.yaml": elsewhere}, "app.yaml")) == {"app.yaml": UNKNOWN}


def test_a_config_for_a_k3s_chart_is_no_install_of_its_own(repo):
    chart = {
        "kind": "HelmChart",
        "metadata": {"name": "gpu-operator"},
        "spec": {"chart": "gpu-operator", "version": "v26.3.3"},
    }
    repo.commit({"chart.yaml": chart})
    config = {
        "kind": "HelmChartConfig",
        "metadata": {"name": "gpu-operator"},
        "spec": {"valuesContent": yaml.safe_dump(LABEL)},
    }
    review = repo.review({"config.yaml": config})
    assert hazards(review) == {"chart.yaml": EVICTS}
    repo.commit({})
    assert hazards(repo.review({"config.yaml": None})) == {"chart.yaml": EVICTS}


def test_a_stack_file_is_judged_with_its_own_guard_and_set_applies_to_both_sides(repo):
    def stack(**settings):
        return {"Pulumi.prod.yaml": {"config": {"infra:gpuOperator": {"version": "v26.3.3", **settings}}}}

    repo.commit({**stack(), "a.yaml": release()})
    assert repo.review({"a.yaml": release(LABEL)}, "--set=driver.enabled=false")["passes"]
    assert hazards(repo.review({**stack(**LABEL), "a.yaml": release()})) == {"Pulumi.prod.yaml": EVICTS}
    (repo.root.parent / "old.yaml").write_text(repo.git("show", "HEAD:Pulumi.prod.yaml"))
    impact = CliRunner().invoke(gpuop, ["impact", "../old.yaml", "Pulumi.prod.yaml", "--format=json"])
    assert repo.review(stack(**LABEL, guard={"allow": [json.loads(impact.stdout)["token"]]}))["passes"]


def test_terraform_variables_and_linked_folders_reach_an_install(repo):
    resource = 'resource "helm_release" "gpu" {\n  chart = "gpu-operator"\n  name = "gpu"\n  version = var.gpu_chart\n}'
    (repo.root / "east").symlink_to("shared")
    repo.commit({"tf/gpu.tf": resource, "env/prod.tfvars": 'gpu_chart = "v26.3.2"', "shared/a.yaml": release()})
    assert hazards(repo.review({"env/prod.tfvars": 'gpu_chart = "v26.3.3"'})) == {"tf/gpu.tf": UNKNOWN}
    assert hazards(repo.review({"east": None}, "shared")) == {"shared/a.yaml": REMOVED}


def test_a_shared_base_reaches_every_overlay(repo, monkeypatch):
    repo.commit(shared_base())
    one = repo.review({"b/kustomization.yaml": {"resources": ["../base"], "namespace": "gpus"}})
    assert (only(one)["file"], one["untouched"]) == ("b/kustomization.yaml", ["a/kustomization.yaml#gpu-operator"])
    review = repo.review({**shared_base(), "base/release.yaml": release(LABEL)})
    assert hazards(review) == {"a/kustomization.yaml": EVICTS, "b/kustomization.yaml": []}

    without_kustomize = repo.root.parent / "bin"
    without_kustomize.mkdir()
    (without_kustomize / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(without_kustomize))
    assert hazards(repo.review({})) == {"a/kustomization.yaml": UNKNOWN, "b/kustomization.yaml": UNKNOWN}


def test_a_base_that_is_also_synced_is_an_install(repo):
    repo.commit({**shared_base(), "a/kustomization.yaml": {}, "cluster/apps.yaml": sync("./base")})
    review = repo.review({"base/release.yaml": release(LABEL)})
    assert hazards(review) == {"base/kustomization.yaml": EVICTS, "b/kustomization.yaml": []}


SYNCED = {
    "app/release.yaml": release(),
    "app/kustomization.yaml": {"resources": ["release.yaml"]},
    "cluster/gpu.yaml": sync("./app"),
    "cluster/kustomization.yaml": {"resources": ["gpu.yaml"]},
}
LISTED = {"release.yaml": release(), "kustomization.yaml": {"resources": ["release.yaml"]}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.yaml": release()}, {"a.yaml": None}),
        ({"a.yaml": release()}, {"a.yaml": ""}),
        ({"a.yaml": release()}, {"a.yaml": release(releaseName="nvidia")}),
        (
            {"a.yaml": release(targetNamespace="gpus")},
            {"a.yaml": release(targetNamespace="gpus") | {"metadata": {"name": "gpu-operator", "namespace": "flux"}}},
        ),
        ({"a.yaml": release()}, {"a.yaml": release(name="nvidia")}),
        ({"a.yaml": release(), "b.yaml": release()}, {"a.yaml": None, "b.yaml": None, "c.yaml": release()}),
        ({"a.yaml": application("$values/v.yaml"), "v.yaml": LABEL}, {"a.yaml": None}),
        (LISTED, {"kustomization.yaml": {"resources": []}}),
        ({**shared_base(), "b/kustomization.yaml": {}}, {"a/kustomization.yaml": None}),
        (SYNCED, {"cluster/kustomization.yaml": {"resources": []}}),
        (SYNCED, {"cluster/gpu.yaml": sync("./elsewhere")}),
        (SYNCED, {"cluster/gpu.yaml": None, "cluster/kustomization.yaml": None}),
    ],
)
def test_a_removal_is_a_hazard(repo, before, after):
    repo.commit(before)
    review = repo.review(after)
    assert REMOVED in [[one["rule"] for one in each["hazards"]] for each in review["installs"]]
    assert not review["passes"]


def test_a_move_is_no_removal_and_hides_no_edit(repo):
    repo.commit({"old/a.yaml": release(), "old/b.yaml": release(HARMLESS)})
    moved = repo.review(
        {"old/a.yaml": None, "old/b.yaml": None, "old/y.yaml": release(), "old/x.yaml": release(HARMLESS)}
    )
    origins = {each["file"]: each["movedFrom"] for each in moved["installs"]}
    assert (moved["passes"], origins) == (True, {"old/y.yaml": "old/a.yaml", "old/x.yaml": "old/b.yaml"})
    assert hazards(repo.review({"old/y.yaml": release(LABEL)})) == {"old/x.yaml": [], "old/y.yaml": EVICTS}


@pytest.mark.parametrize(
    ("shared", "cluster"), [({}, release()), ({"app/release.yaml": release()}, sync("./app"))], ids=["own", "shared"]
)
def test_one_clusters_folder_in_place_of_anothers_does_not_pass_as_a_move(repo, shared, cluster):
    repo.commit({**shared, "clusters/east/gpu.yaml": cluster})
    review = repo.review({"clusters/east/gpu.yaml": None, "clusters/west/gpu.yaml": cluster})
    assert (review["passes"], list(hazards(review).values())) == (False, [UNKNOWN])


def terraform(line):
    return (
        f'resource "helm_release" "gpu" {{\n chart = "gpu-operator"\n name = "gpu"\n version = "v26.3.3"\n {line}\n}}'
    )


def helmfile(**more):
    return {"releases": [{"name": "gpu", "chart": "nvidia/gpu-operator", "version": "v26.3.3", **more}]}


def fleet(*targets):
    return {"helm": {"chart": "gpu-operator", "version": "v26.3.3"}, "targetCustomizations": list(targets)}


def umbrella(**more):
    dependency = {"name": "gpu-operator", "version": "v26.3.3", **more}
    return {"apiVersion": "v2", "name": "gpus", "version": "1.0.0", "dependencies": [dependency]}


def playbook(**more):
    task = {"name": "gpu", "chart_ref": "nvidia/gpu-operator", "chart_version": "v26.3.3", **more}
    return [{"kubernetes.core.helm": task}]


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("a.yaml", release(), release(storageNamespace="helm")),
        ("helmfile.yaml", helmfile(kubeContext="east"), helmfile(kubeContext="west")),
        ("fleet.yaml", fleet({"name": "a", "clusterName": "east"}), fleet({"name": "a", "clusterName": "west"})),
        ("fleet.yaml", fleet(), fleet({"name": "a", "clusterName": "east", "doNotDeploy": True})),
        ("fleet.yaml", fleet(), fleet({"name": "a", "clusterName": "east", "helm": {"values": LABEL}})),
        ("Chart.yaml", umbrella(), umbrella(alias="nvidia")),
        ("tasks.yaml", playbook(context="east"), playbook(context="west")),
        ("a.tf", terraform("provider = helm.east"), terraform("provider = helm.west")),
        ("a.tf", terraform(""), terraform('set = [{ name = "driver.version", value = var.driver }]')),
        ("a.tf", terraform(""), terraform('set_sensitive = [{ name = "driver.version", value = "hunter2" }]')),
    ],
)
def test_an_unknown_value_and_another_home_for_the_release_cannot_be_told(repo, file, before, after):
    repo.commit({file: before})
    assert repo.review({"README.md": "Another edit."})["passes"]
    review = repo.review({file: after})
    assert "impact-unknown" in [hazard["rule"] for each in review["installs"] for hazard in each["hazards"]]
    assert "hunter2" not in json.dumps(review)
    assert "Please report" not in json.dumps(review)
    repo.commit({})
    assert repo.review({"README.md": "And another."})["passes"]


MODULE = 'module "gpus" {{\n  source = "example/gpu-operator/kubernetes"\n  chart_version = "{}"\n}}'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"main.tf": MODULE.format("v26.3.2")}, {"main.tf": MODULE.format("v26.3.3")}),
        ({"pins.env": "GPU_OPERATOR=v26.3.2"}, {"pins.env": "GPU_OPERATOR=v26.3.3"}),
        ({"gpu-operator-v26.3.2.tgz": b"a"}, {"gpu-operator-v26.3.2.tgz": None, "gpu-operator-v26.3.3.tgz": b"b"}),
        (
            {},
            {".argocd-source-gpu-operator.yaml": {"helm": {"parameters": [{"name": "driver.version", "value": "5"}]}}},
        ),
    ],
)
def test_an_upgrade_in_a_file_that_is_not_read_does_not_pass(repo, before, after):
    repo.commit(before)
    review = repo.review(after)
    assert (review["passes"], list(hazards(review).values())) == (False, [UNKNOWN])
    assert repo.review({".gpuop.yaml": {"ignore": list(after)}})["passes"]


def test_a_synced_folder_can_move_and_gain_a_kustomization(repo):
    repo.commit({"app/release.yaml": release(), "cluster/gpu.yaml": sync("./app")})
    assert repo.review({"app/kustomization.yaml": {"resources": ["release.yaml"]}})["passes"]
    shutil.move(repo.root / "app", repo.root / "infra")
    review = repo.review({"cluster/gpu.yaml": sync("./infra")})
    assert (review["passes"], only(review)["status"]) == (True, "moved")


SECRET = {"kind": "Secret", "metadata": {"name": "gpu-values"}, "data": {"values.yaml": "YTogMQ=="}}
FROM_SECRET = [{"kind": "Secret", "name": "gpu-values"}]
VARIABLES = "kind: ConfigMap\ndata:\n  GPU_CHART: {}\n  OTHER: {}\n"
DRIVER = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": {"name": "more"}, "spec": {}}
SUBSCRIPTION = "kind: Subscription\nspec: {{name: gpu-operator-certified, channel: {}}}"
SCRIPT = "helm upgrade --install gpu nvidia/gpu-operator --version {}"
OLM = {
    "policy.yaml": {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "gpu"}, "spec": {}},
    "olm.yaml": SUBSCRIPTION.format("v25.10") + "\napiVersion: operators.coreos.com/v1alpha1\nmetadata: {name: gpu}",
    "channel.yaml": [{"op": "replace", "path": "/spec/channel", "value": "v25.10"}],
    "kustomization.yaml": {
        "resources": ["policy.yaml", "olm.yaml"],
        "patches": [{"path": "channel.yaml", "target": {"kind": "Subscription"}}],
    },
}
TEMPLATE = "kind: Application\nspec:\n  source:\n    chart: gpu-operator\n    targetRevision: {{ .Values.gpuChart }}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.yaml": release(valuesFrom=FROM_SECRET)}, {"a.yaml": release(HARMLESS, valuesFrom=FROM_SECRET)}),
        ({"a.yaml": release(valuesFrom=FROM_SECRET), "x/s.yaml": SECRET}, {"x/s.yaml": {**SECRET, "data": {}}}),
        (
            {"x/a.yaml": release(version="${GPU_CHART}"), "y/vars.yaml": VARIABLES.format("v26.3.2", 1)},
            {"y/vars.yaml": VARIABLES.format("v26.3.3", 1)},
        ),
        ({"a.yaml": release()}, {"a.yaml": release(version="v26.7.9")}),
        ({"a.yaml": release(version="v26.7.9")}, {"a.yaml": release(HARMLESS, version="v26.7.9")}),
        ({"a.yaml": release()}, {"a.yaml": yaml.safe_dump(release()) + "\t{"}),
        ({"a.yaml": release()}, {"pools/driver.yaml": DRIVER}),
        ({"olm.yaml": SUBSCRIPTION.format("v25.10")}, {"olm.yaml": SUBSCRIPTION.format("v26.3")}),
        (OLM, {"channel.yaml": [{"op": "replace", "path": "/spec/channel", "value": "v26.3"}]}),
        ({"up.sh": SCRIPT.format("v26.3.2")}, {"up.sh": SCRIPT.format("v26.3.3")}),
        ({"templates/gpu.yaml": TEMPLATE, "values.yaml": "gpuChart: v26.3.2"}, {"values.yaml": "gpuChart: v26.3.3"}),
        (SYNCED, {"cluster/gpu.yaml": sync("./app", targetNamespace="gpus")}),
        (SYNCED, {"cluster/gpu.yaml": sync("./app", patches=[{"patch": yaml.safe_dump(release(LABEL))}])}),
        ({"m.yaml": {"kind": "GpuOperator"}}, {"m.yaml": {"kind": "GpuOperator", "chart": "../chart"}}),
    ],
)
def test_what_is_unresolved_cannot_be_told(repo, before, after):
    repo.commit(before)
    assert repo.review({"README.md": "The gpu-operator"})["passes"]
    review = repo.review(after)
    assert (review["passes"], only(review)["cannotTell"], only(review)["evictsGpuWorkloads"]) == (False, True, True)


def test_a_submodule_that_moves_cannot_be_told_unless_it_is_ignored(repo):
    def move_submodule():
        repo.git("-C", "base", "commit", "--quiet", "--allow-empty", "--message=change")
        return repo.git("-C", "base", "rev-parse", "HEAD")

    repo.git("init", "--quiet", "base")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{move_submodule()},base")
    repo.commit({"a.yaml": release()})
    assert repo.review({})["passes"]
    move_submodule()
    review = repo.review({})
    assert hazards(review) == {"base": UNKNOWN}
    assert repo.review({".gpuop.yaml": {"accept": [{"token": review["token"], "reason": "Read"}]}})["passes"]
    move_submodule()
    assert not repo.review({})["passes"]
    assert repo.review({".gpuop.yaml": {"ignore": ["base"]}})["passes"]


def test_another_variable_and_another_app_leave_an_unresolved_install_alone(repo):
    files = {"x/a.yaml": release(version="${GPU_CHART}"), "y/vars.yaml": VARIABLES.format("v26.3.2", 1)}
    repo.commit({**files, **SYNCED})
    dashboard = {"dashboard.json": '{"title": "gpu-operator", "title": 1}'}
    review = repo.review(
        {"y/vars.yaml": VARIABLES.format("v26.3.2", 2), "cluster/gpu.yaml": sync("./app", interval="1h"), **dashboard}
    )
    assert (review["passes"], review["installs"], review["notRead"]) == (True, [], ["dashboard.json"])


def test_files_that_only_share_a_name_leave_an_unread_install_alone(repo):
    steps = "- run: " + SCRIPT.format("v26.3.3") + "\n- run: {}"
    template = TEMPLATE + "    helm: {valueFiles: [$values/apps/gpu/values.yaml]}"
    repo.commit(
        {"root/templates/gpu.yaml": template, "docs/steps.yaml": steps.format(1), "apps/db/values.yaml": "a: 1"}
    )
    assert repo.review({"docs/steps.yaml": steps.format(2), "apps/db/values.yaml": "a: 2"})["installs"] == []
    assert hazards(repo.review({"apps/gpu/values.yaml": "a: 1"})) == {"root/templates/gpu.yaml": UNKNOWN}


def test_values_that_nothing_names_are_judged_and_other_charts_are_not(repo):
    csi = {"driver": {"name": "csi", "logLevel": 2}, "replicas": 1}
    repo.commit({"prod.yaml": {"driver": {"version": "580.105.08"}}, "csi/values.yaml": csi})
    text = yaml.safe_dump({"driver": {"version": "580.105.08"}, **LABEL})
    review = repo.review({"prod.yaml": text.encode("utf-16"), "csi/values.yaml": csi | {"replicas": 2}})
    assert (hazards(review), only(review)["releases"]["assumed"]) == ({"prod.yaml": UNKNOWN}, True)
    assert hazards(repo.review({}, "--release=v26.3.3")) == {"prod.yaml": EVICTS}
    assert repo.review({"prod.yaml": {"driver": {"version": "580.105.08"}, **HARMLESS}})["passes"]
    assert only(repo.review({"prod.yaml": ""}))["status"] == "changed"

    repo.commit({"prod.yaml": HARMLESS, ".gpuop.yaml": {"paths": {"prod.yaml": {"version": "v26.3.2"}}}})
    assert hazards(repo.review({".gpuop.yaml": {"paths": {"prod.yaml": {"version": "v26.3.3"}}}})) == {
        "prod.yaml": EVICTS
    }


def test_a_config_map_that_the_values_name_belongs_to_the_install(repo):
    def slicing(replicas):
        text = yaml.safe_dump(
            {
                "version": "v1",
                "sharing": {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": replicas}]}},
            }
        )
        return {"kind": "ConfigMap", "metadata": {"name": "slices", "namespace": "gpu-operator"}, "data": {"any": text}}

    repo.commit(
        {"a.yaml": release({"devicePlugin": {"config": {"name": "slices", "default": "any"}}}), "c.yaml": slicing(4)}
    )
    (finding, *_) = only(repo.review({"c.yaml": slicing(-1)}))["findings"]
    assert (finding["severity"], finding["file"]) == ("error", "c.yaml")


def test_a_token_accepts_its_own_hazards_in_the_change_that_adds_it(repo):
    repo.commit({"a.yaml": release(), "b.yaml": release()})
    accepting = {
        ".gpuop.yaml": {"accept": [{"token": repo.review({"a.yaml": release(LABEL)})["token"], "reason": "Idle"}]}
    }
    assert repo.review(accepting)["passes"]
    assert repo.run().stdout.startswith("## GPU review passes: jobs are evicted, an accepted hazard in 1 install\n")
    assert not repo.review({"b.yaml": release(LABEL)})["passes"]
    assert not repo.review({"a.yaml": release({"daemonsets": {"labels": {"team": "ai"}}}), "b.yaml": release()})[
        "passes"
    ]

    repo.commit({"a.yaml": release()})
    assert not repo.review({"a.yaml": release(LABEL)})["passes"]


def test_facts_waivers_and_ignored_paths(repo):
    pools = [{"name": "gpu", "taints": ["sku=gpu:NoSchedule"]}]
    repo.commit({".gpuop.yaml": {"paths": {"prod/": {"pools": pools}}, "ignore": ["examples"]}})
    review = repo.review({"prod/a.yaml": release(), "dev/a.yaml": release(), "examples/a.yaml": release(WRONG)})
    errors = {
        each["file"]: {f["rule"] for f in each["findings"] if f["severity"] == "error"} for each in review["installs"]
    }
    assert (errors.keys(), errors["dev/a.yaml"]) == ({"prod/a.yaml", "dev/a.yaml"}, set())
    assert errors["prod/a.yaml"]

    waivers = [{"rule": rule, "reason": "A webhook adds it"} for rule in errors["prod/a.yaml"]]
    waived = repo.review({".gpuop.yaml": {"pools": pools, "checks": {"waivers": waivers}, "ignore": ["examples"]}})
    assert waived["passes"]
    assert "judged by the new ones" in waived["notes"][0]


@pytest.mark.parametrize(
    "text",
    ["[1]", "ignor: []", "ignore: docs", "accept: [{token: x}]", "paths: {a: {platform: 3}}", "a: [", "paths: {a: }"],
)
def test_a_wrong_settings_file_is_refused_with_its_line(repo, text):
    repo.commit({".gpuop.yaml": text})
    result = repo.run()
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.match(r"\.gpuop\.yaml:\d", result.stderr)
    assert repo.review({".gpuop.yaml": ""})["passes"]


def test_added_releases_are_read_at_each_revision(repo):
    def added(tag):
        content = {"version": "v26.7.9", "basedOn": "v26.7.0", "images": {"dcgmExporter": f"nvcr.io/nvidia/dcgm:{tag}"}}
        return {"gpuop-releases/gpu-operator-v26.7.9.yaml": content}

    repo.commit({"x/a.yaml": release(version="v26.7.9"), "x/b.yaml": release()})
    assert repo.review({"x/a.yaml": release(HARMLESS, "v26.7.9"), **added("4.9.0")})["passes"]
    repo.commit({})
    assert only(repo.review(added("4.9.1")))["restarted"] == ["nvidia-dcgm-exporter"]
    broken = only(repo.review({"gpuop-releases/gpu-operator-v26.7.9.yaml": "["}))
    assert broken["findings"][0]["file"] == "gpuop-releases/gpu-operator-v26.7.9.yaml"


def test_links_are_followed_only_inside_the_repository(repo):
    outside = repo.root.parent / "outside.yaml"
    outside.write_text("privateKey: private")
    (repo.root / "link.yaml").symlink_to("shared/v.yaml")
    repo.commit({"a.yaml": application("$values/link.yaml"), "shared/v.yaml": HARMLESS})
    assert hazards(repo.review({"shared/v.yaml": LABEL})) == {"a.yaml": EVICTS}
    repo.write({"shared/v.yaml": HARMLESS})
    for target in (outside, "../outside.yaml", "link.yaml"):
        (repo.root / "link.yaml").unlink()
        (repo.root / "link.yaml").symlink_to(target)
        review = repo.review({})
        assert hazards(review) == {"a.yaml": UNKNOWN}
        assert "private" not in json.dumps(review)


def test_python_runs_only_when_it_is_named(repo):
    ran = repo.root.parent / "ran"
    program = f"""
        import pathlib, pulumi_gpu_operator as gpu
        from shared import LABELS
        pathlib.Path({str(ran)!r}).touch()
        ARGS = gpu.GpuOperatorArgs(version="v26.3.3", daemonsets={{"labels": LABELS}})
    """
    repo.commit({"infra/gpu.py": program, "infra/shared.py": "LABELS = {}"})
    assert hazards(repo.review({"infra/gpu.py": program.replace("3.3", "3.2")})) == {"infra/gpu.py": UNKNOWN}
    assert not ran.exists()
    edited = {"infra/gpu.py": program, "infra/shared.py": "LABELS = {'team': 'ml'}"}
    assert hazards(repo.review(edited)) == {"infra/gpu.py": UNKNOWN}
    assert hazards(repo.review({}, "--python=infra/gpu.py:ARGS")) == {"infra/gpu.py": EVICTS}


def test_a_sparse_checkout_and_a_subfolder_see_the_whole_repository(repo, monkeypatch):
    repo.commit({"a/r.yaml": release(), "b/r.yaml": release()})
    repo.commit({"b/r.yaml": release(LABEL)})
    repo.git("sparse-checkout", "set", "a")
    monkeypatch.chdir(repo.root / "a")
    assert hazards(repo.review({}, base="HEAD~")) == {"b/r.yaml": EVICTS}
    assert hazards(repo.review({}, ".", base="HEAD~")) == {}


def test_a_review_that_cannot_start_says_why(repo, monkeypatch):
    def refusal(*arguments, **options):
        result = repo.run(*arguments, **options)
        assert (result.exit_code, result.stdout) == (2, "")
        return result.stderr

    repo.commit({"a.yaml": release()})
    repo.commit({})
    for revision in ("mian", "--output=x", "HEAD:a.yaml", "^HEAD", ""):
        assert "is not a commit" in refusal(base=revision)
    assert "neither revision" in refusal("clustrs")
    assert "outside the repository" in refusal("..")
    repo.git("clone", "--quiet", "--depth=1", repo.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    assert "fetch-depth: 0" in refusal(base="HEAD~")
    (repo.root.parent / "none").mkdir()
    monkeypatch.chdir("../none")
    assert "no Git working tree" in refusal()


def outside_code(markdown):
    return re.sub(r"<code>[^<]*</code>|(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown)


def test_users_text_stays_text_and_secrets_stay_out(repo):
    odd = "`` @team #1 <img src=x> [a](https:x) www.example.com **b** $x$\n# c"
    token = {"driver": {"env": [{"name": "API_TOKEN", "value": "s3cr3t"}]}}
    repo.commit({f"{odd}.yaml": release(name=odd)})
    accept = {"token": repo.review({f"{odd}.yaml": release({odd: 1, **token}, name=odd)})["token"], "reason": odd}
    repo.write({".gpuop.yaml": {"accept": [accept]}})
    markdown = repo.run().stdout
    assert "@team" in markdown
    assert not re.search(r"@team|#1|<img|\]\(|www\.|\*\*b|\$x|^# c", outside_code(markdown), re.MULTILINE)
    for form in ("markdown", "json", "sarif"):
        assert "s3cr3t" not in repo.run(f"--format={form}").output


def test_fifty_installs_fit_on_a_screen_and_in_a_comment(repo):
    names = [f"clusters/{'long-name-' * 8}{number}/release.yaml" for number in range(50)]
    repo.commit(dict.fromkeys(names, release()))
    repo.write(dict.fromkeys(names, release(LABEL)))
    alike = repo.run().stdout
    assert alike.startswith("## GPU review fails: jobs are evicted, a hazard in 50 installs\n")
    repo.write({name: release({**LABEL, **{f"key{number}": 1 for number in range(20)}}) for name in names})
    different = repo.run().stdout
    assert "does not fit" in different
    for markdown in (alike, different):
        assert len(markdown.encode()) < 65_000
        assert len(markdown.partition("<details>")[0].splitlines()) < 25
        assert markdown.count("<details>") == markdown.count("</details>")


def test_sarif_places_hazards_and_findings(repo):
    repo.commit({"x/a.yaml": release()})
    repo.write({"x/a.yaml": release({**LABEL, "noSuchKey": 1})})
    result = repo.run("--format=sarif")
    results = json.loads(result.stdout)["runs"][0]["results"]
    places = {each["ruleId"]: each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results}
    assert (result.exit_code, places["driver-evicts"], set(places.values())) == (1, "x/a.yaml", {"x/a.yaml"})
    assert len(places) > 1
