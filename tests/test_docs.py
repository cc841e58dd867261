"""The manual is run, so that it cannot go stale."""

import re
import runpy
import shlex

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

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    for page in PAGES:
        text = page.read_text()
        for match in re.finditer(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            yield pytest.param(match[1], id=f"{page.name}:{text.count(chr(10), 0, match.start()) + 1}")


@pytest.mark.parametrize("code", list(blocks("python")))
def test_python_blocks_run(code):
    keys = re.findall(r"require(?:_secret)?\(\"(\w+)\"\)", code)
    config = {f"project:{key}": "value" for key in keys}
    run = mocks.run(lambda: exec(code, {"pulumi": pulumi, "gpu": gpu}), config=config)
    assert run.errors == []


@pytest.mark.parametrize("text", [b for b in blocks("yaml") if re.match("kind: GpuOperator|config:", b.values[0])])
def test_yaml_blocks_pass_the_check_and_the_schema(text):
    result = CliRunner().invoke(gpuop, ["check", "-"], input=text)
    assert result.exit_code == 0, result.output
    jsonschema.validate(yaml.safe_load(text), json_schema())


@pytest.mark.parametrize("session", list(blocks("console")))
def test_console_blocks_show_real_output(session, tmp_path, monkeypatch):
    """`$ cat FILE` writes the file, and `$ gpuop ...` must print what follows it. `...` stands for any lines."""
    monkeypatch.chdir(tmp_path)
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "cat":
            (tmp_path / arguments[0]).write_text(shown)
        else:
            assert program == "gpuop"
            output = CliRunner().invoke(gpuop, arguments).output
            pattern = ".*".join(map(re.escape, re.split(r"^ *\.\.\.\n", shown, flags=re.MULTILINE)))
            assert re.fullmatch(pattern, output, re.DOTALL), output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if not path.exists() or path.read_text() != text]
    assert stale == [], "run: scripts/with-tools python tools/reference.py"


@pytest.mark.parametrize("wrong", [{"drivr": {}}, {"mig": {"strategy": "both"}}, {"namespace": "GPU"}])
def test_the_json_schema_refuses_mistakes_in_both_forms(wrong):
    validator = jsonschema.Draft7Validator(json_schema())
    assert not validator.is_valid({"kind": "GpuOperator", **wrong})
    assert not validator.is_valid({"config": {"project:gpuOperator": wrong}})
