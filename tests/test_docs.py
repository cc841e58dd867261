"""The manual is run, so that it cannot go stale. A page's examples run in order, in one folder."""

import json
import re
import runpy
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import click
import jsonschema
import pulumi
import pytest
import yaml
from click.testing import CliRunner

import pulumi_gpu_operator as gpu
from harness import mocks
from harness.reference import ROOT
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.formats.write.json_schema import json_schema
from standin import StandIn

GENERATED = {ROOT / "docs/reference/fields.md", ROOT / "docs/reference/rules.md"}
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(set((ROOT / "docs").rglob("*.md")) - GENERATED)]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
OKE_IMAGE = {"imageId": "image", "sourceName": "Oracle-Linux-8.10-Gen2-GPU-2025.08.31-0-OKE-1.34.1-1191"}
OKE_ANSWERS = {
    "oci:ContainerEngine/getNodePoolOption:getNodePoolOption": {"sources": [OKE_IMAGE]},
    "oci:ContainerEngine/getClusterKubeConfig:getClusterKubeConfig": {"content": "kubeconfig"},
}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


class Block(NamedTuple):
    language: str
    text: str

    def save_in(self, folder):
        """Writes a block whose first line is a comment with a file's name."""
        if named := re.match(r"# (\w+\.(?:py|yaml))\n", self.text):
            (folder / named[1]).write_text(self.text)


def blocks_of(page):
    return [Block(match[2], textwrap.dedent(match[3])) for match in FENCE.finditer(page.read_text())]


def run_python(code):
    if named := re.match(r"# (test_\w+\.py)", code):
        result = subprocess.run([sys.executable, "-m", "pytest", named[1]], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout
        return
    keys = re.findall(r"require(?:_secret)?\(\"(\w+)\"\)", code)
    config = {f"project:{key}": "value" for key in keys}
    try:
        run = mocks.run(lambda: exec(code, {"pulumi": pulumi, "gpu": gpu}), config=config, invokes=OKE_ANSWERS)
    finally:
        for module in Path().glob("*.py"):
            sys.modules.pop(module.stem, None)
    assert run.errors == []


def run_yaml(text):
    documents = list(yaml.safe_load_all(text))
    if re.search("^(kind: GpuOperator|config:)", text, re.MULTILINE) and "runtime: yaml" not in text:
        result = CliRunner().invoke(gpuop, ["check", "-"], input=text)
        assert result.exit_code == 0, result.output
        jsonschema.validate(documents[0], json_schema())


def run_console(session):
    """`$ cat FILE` writes the file, and `$ gpuop ...` must print what follows it. `...` stands for any lines."""
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "cat":
            Path(arguments[0]).write_text(shown)
            continue
        assert program == "gpuop"
        result = CliRunner().invoke(gpuop, arguments, catch_exceptions=False)
        pattern = ".*".join(map(re.escape, re.split(r"^ *\.\.\.\n", shown, flags=re.MULTILINE)))
        assert re.fullmatch(pattern, result.output, re.DOTALL), f"$ {command}\n{result.output}"
        assert result.exit_code == 0 or "error" in shown or "--fail-on" in command, f"$ {command}\n{result.output}"


def check_shell(script):
    """These commands need a cluster or a network, so only the subcommands and options of `gpuop` are checked."""
    for call in re.findall(r"(?:^ *|\| )gpuop ([^|>#\n]*)", script.replace("\\\n", " "), re.MULTILINE):
        command, words = gpuop, shlex.split(call)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, call
        options = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options, call


RUNNERS = {"python": run_python, "yaml": run_yaml, "json": json.loads, "console": run_console, "sh": check_shell}


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for block in blocks_of(page):
        block.save_in(tmp_path)
        if block.language in RUNNERS:
            RUNNERS[block.language](block.text)


def follow_tutorial(project, skipped=()):
    """Saves the tutorial's files and runs its `pulumi` commands, yielding each one's verb once it has run."""
    for block in blocks_of(ROOT / "docs/tutorial.md"):
        block.save_in(project.folder)
        if block.text.startswith("# Pulumi.yaml"):
            assert project.pulumi("stack", "init", "dev").ok
        if block.text.startswith("# pod.yaml"):
            assert yaml.safe_load(block.text)["spec"]["runtimeClassName"] == project.outputs()["runtimeClass"]
        if block.language != "sh" or not block.text.startswith("pulumi "):
            continue
        _, verb, *arguments = shlex.split(block.text, comments=True)
        if verb in skipped:
            continue
        if verb in ("up", "destroy"):
            arguments += ["--yes", "--skip-preview"]
        result = project.pulumi(verb, *arguments)
        assert result.ok == (verb != "preview"), result
        assert bool(re.search(r"driver-evicts.*change-\w{10}", result.text, re.DOTALL)) == (verb == "preview"), result
        yield verb


def test_the_tutorial_works_without_a_cluster(stack):
    project = stack()
    steps = follow_tutorial(project)
    assert [next(steps), next(steps)] == ["config", "up"]
    assert list(project.folder.glob("manifests/*/*cluster-policy*"))
    assert list(steps) == ["up", "preview", "destroy"]


def test_the_tutorial_works_on_a_cluster(cluster, stack):
    cluster.add_gpu_node("gpu-1", os="ubuntu24.04")
    steps = follow_tutorial(stack(), skipped=["config"])
    with StandIn(cluster) as standin:
        for advertised in ("1", "4"):
            standin.allocatable = {"nvidia.com/gpu": advertised}
            assert next(steps) == "up"
        assert next(steps) == "preview"
        cluster.restart_controller_manager()
        assert list(steps) == ["destroy"]


def headings_of(page):
    """The anchors that GitHub gives to a page's headings."""
    titles = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(link, origin):
    path, _, anchor = link.partition("#")
    target = origin.parent / path if path else origin
    return target.exists() and (not anchor or anchor in headings_of(target))


@each_page
def test_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    assert [link for link in links if not resolves(link, page)] == []


def test_pages_that_the_code_names_exist():
    sources = [*(ROOT / "components").rglob("*.py"), *(ROOT / "policies").rglob("*.py"), *(ROOT / "scripts").iterdir()]
    links = {
        link for source in sources for link in re.findall(r"(?<!/)docs/[\w/-]+\.md(?:#[\w-]+)?", source.read_text())
    }
    assert [link for link in links if not resolves(link, ROOT / "README.md")] == []


def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run: scripts/with-tools python tools/reference.py"


@pytest.mark.parametrize("wrong", [{"drivr": {}}, {"mig": {"strategy": "both"}}, {"namespace": "GPU"}])
def test_the_json_schema_refuses_mistakes_in_both_forms(wrong):
    validator = jsonschema.Draft7Validator(json_schema())
    assert not validator.is_valid({"kind": "GpuOperator", **wrong})
    assert not validator.is_valid({"config": {"project:gpuOperator": wrong}})
