"""Cases from public bug reports and public files, run as the reference folder describes them."""

import json

import pytest
import yaml

from harness.reference import REFERENCE, needs_reference

FILE = REFERENCE / "cases" / "field.yaml"
CASES = yaml.safe_load(FILE.read_text()) if FILE.exists() else [{"id": "no-reference"}]


@needs_reference
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case_from_the_field(case, gpuop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in case["files"].items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result, expect = gpuop(*case["args"]), dict(case["expect"])
    if "exit" in expect:
        allowed = expect.pop("exit")
        assert result.exit_code in (allowed if isinstance(allowed, list) else [allowed]), result.output
    for text in expect.pop("stdout_has", []):
        assert text in result.stdout
    for text in expect.pop("stdout_lacks", []):
        assert text not in result.stdout
    for text in expect.pop("output_has", []):
        assert text.lower() in result.output.lower()
    if "finding_at" in expect:
        start, findings = expect.pop("finding_at"), json.loads(result.stdout)["findings"]
        assert any(each["severity"] != "info" and each["path"].startswith(start) for each in findings)
    if expect.pop("no_errors", False):
        assert [each for each in json.loads(result.stdout)["findings"] if each["severity"] == "error"] == []
    assert expect == {}
