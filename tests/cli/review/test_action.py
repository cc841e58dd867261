"""The GitHub Action's scripts and the manual's jobs, run on a local repository with a stand-in for `gh`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.reference import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
WORKFLOW, GITLAB_JOB, SETTINGS = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/pull-requests.md").read_text(), re.DOTALL
)
CHART = "kind: HelmChart\nmetadata: {{name: gpu}}\nspec: {{chart: gpu-operator, version: {}}}\n"
GH = """#!/bin/sh
echo "$@" >> "$RUNNER_TEMP/calls"
[ -z "$GH_FAILS" ] || exit 1
case "$*" in *--paginate*) printf %s "$GH_IDS" ;; esac
"""


@pytest.fixture
def runner(repo):
    temp = repo.root.parent / "temp"
    (temp / "gpuop/bin").mkdir(parents=True)
    (temp / "gpuop/bin/gpuop").symlink_to(shutil.which("gpuop"))
    (temp / "gh").write_text(GH)
    (temp / "gh").chmod(0o755)

    def run(name, **variables):
        """The exit status, the log, the step's outputs and the calls of `gh`."""
        files = {key: temp / key for key in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "calls")}
        for file in files.values():
            file.write_text("")
        given = {"RUNNER_TEMP": temp, "GITHUB_REPOSITORY": "o/r", "PATH": f"{temp}:{os.environ['PATH']}"}
        env = {**os.environ, **files, **given, **dict.fromkeys(STEPS[name]["env"], ""), **variables}
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
        done = subprocess.run(shell, env=env, capture_output=True, text=True)
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        return done.returncode, done.stdout, outputs, files["calls"].read_text()

    return run


def test_the_action_reviews_a_pull_request_and_keeps_one_comment(repo, runner):
    def review(**variables):
        status, _, outputs, _ = runner("review", **variables)
        assert status == 0
        return outputs["status"], Path(outputs["report"])

    repo.commit({"a b/gpu.yaml": CHART.format("v26.3.2"), "other.yaml": CHART.format("v26.3.2")})
    event = {"EVENT_BASE": repo.git("rev-parse", "HEAD")}
    repo.git("switch", "--quiet", "--create", "bump")
    repo.commit({"a b/gpu.yaml": CHART.format("v26.3.3")})
    event["PULL_HEAD"] = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--quiet", "main")
    repo.commit({"other.yaml": CHART.format("v26.3.3")})

    status, report = review(**event)
    assert status == "2"
    assert "lacks the pull request's last commit" in report.read_text()

    repo.git("merge", "--quiet", "--no-edit", "bump")
    status, report = review(**event)
    assert status == "1"
    assert "touches 1 of 2 installs" in report.read_text()
    assert runner("verdict", STATUS=status, REPORT=report)[0] == 1
    assert "POST repos/o/r/issues/7/comments" in runner("comment", REPORT=report, NUMBER="7")[3]
    assert "PATCH repos/o/r/issues/comments/12 " in runner("comment", REPORT=report, NUMBER="7", GH_IDS="12\n13")[3]
    status, log, *_ = runner("comment", REPORT=report, NUMBER="7", GH_FAILS="1")
    assert (status, log[:11]) == (0, "::warning::")

    status, report = review(**event, PATHS="other.yaml\n")
    assert status == "0"
    assert "POST" not in runner("comment", REPORT=report, NUMBER="7")[3]
    assert review(**event, PATHS="a b")[0] == "1"
    assert review(**event, BASE="$(touch made)", PATHS="; touch made")[0] == "2"
    assert not (repo.root / "made").exists()


def test_no_expression_is_expanded_into_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_the_gitlab_job_and_the_settings_in_the_manual_work(repo):
    repo.commit({"clusters/prod/gpu.yaml": CHART.format("v26.3.2"), ".gpuop.yaml": SETTINGS})
    env = {**os.environ, "CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.git("rev-parse", "HEAD")}
    repo.commit({"clusters/prod/gpu.yaml": CHART.format("v26.3.3")})
    job = yaml.safe_load(GITLAB_JOB)["gpu-review"]
    assert subprocess.run(["sh", "-c", *job["script"]], env=env).returncode == 1
    assert "jobs are evicted" in (repo.root / job["artifacts"]["paths"][0]).read_text()


def test_actionlint_passes_the_workflow_and_the_steps(repo):
    if not shutil.which("actionlint") and not os.environ.get("CI"):
        pytest.skip("needs actionlint, which scripts/with-tools provides")
    # actionlint reads only an action's metadata, so its steps are also given as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    repo.write(
        {
            "action.yml": (ROOT / "action.yml").read_text(),
            ".github/workflows/review.yml": WORKFLOW.replace("OWNER/REPOSITORY@COMMIT", "./"),
            ".github/workflows/steps.yml": {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}},
        }
    )
    result = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
