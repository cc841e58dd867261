import json

import pytest

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.formats.read import read_files

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
DEEP_BY_ALIAS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100))
BAD = {
    "not YAML": ("driver:\n  version: [1\ntoolkit: {}\n", 3, "Is not YAML"),
    "tab": ("driver:\n\tenabled: false\n", 2, "tabs"),
    "binary": (b"driver: {}\n\xff\xfe\x00", 2, "UTF-8"),
    "a list": ("# values\n- driver\n", 2, "Must be a map"),
    "a word": ("hello\n", 1, "Must be a map"),
    "duplicate key": ("driver:\n  enabled: true\n  enabled: false\n", 3, "already on line 2"),
    "alias bomb": (BOMB, 6, "limit of 200,000"),
    "long text by alias": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 500}]\n", 2, "limit of 200,000"),
    "bombs in strings": (dump_yaml({"extraObjects": ["".join(BOMB.splitlines(True)[:5])] * 9}), 14, "limit of 200,000"),
    "documents": ("---\ngfd: {}\n" * 501, 1002, "500 documents"),
    "depth": ("a: " + "[" * 200, 1, "64 levels"),
    "depth by alias": (DEEP_BY_ALIAS, 64, "64 levels"),
    "cycle": ("a: &a [*a]\n", 1, "alias"),
    "tag": ("a: 1\nb: !!python/object/apply:os.getcwd []\n", 2, "tag"),
    "template": ("driver:\n  version: {{ .Values.version }}\n", 2, "template"),
    "merge of a scalar": ("driver:\n  <<: 1\n", 2, "merge only maps"),
    "merge below a key that it sets": ("a: &a {enabled: true}\ngfd:\n  enabled: false\n  <<: *a\n", 4, "from line 3"),
    "kubectl found nothing": ("apiVersion: v1\nkind: List\nitems: []\n", 1, "no install"),
    "size": ("# " + "x" * 2**22, None, "4 MiB"),
    "only other objects": ("apiVersion: v1\nkind: Service\n", 1, "only Service"),
    "too many mistakes": ("gfd:\n" + "".join(f"  k{n}: 1\n" for n in range(1100)), 2, "limit of 1000"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_names_file_line_and_cause(read, case):
    text, line, cause = BAD[case]
    with pytest.raises(ConfigError) as error:
        read(text)
    [finding] = error.value.findings
    assert (finding.rule, finding.file, finding.line) == ("unreadable-input", "1.yaml", line)
    assert cause in f"{finding.message} {finding.fix}"


def test_a_missing_file_and_a_folder_are_unreadable(tmp_path):
    for path in (tmp_path / "absent.yaml", tmp_path):
        with pytest.raises(ConfigError, match="Cannot be read"):
            read_files([path])


SAME = {
    "CRLF and a BOM": b'\xef\xbb\xbfdriver:\r\n  version: "570.10"\r\n',
    "UTF-16": 'driver:\n  version: "570.10"\n'.encode("utf-16"),
    "helm get values": "USER-SUPPLIED VALUES:\ndriver:\n  version: '570.10'\n",
    "helm get values in PowerShell": "USER-SUPPLIED VALUES:\r\ndriver:\r\n  version: '570.10'\r\n".encode("utf-16"),
    "JSON": '{\n\t"driver": {"version": "570.10"}\n}',
    "a tag": "driver: {version: !!str 570.10}",
    "empty documents": "---\n---\ndriver: {version: '570.10'}\n---\n# end\n",
    "a merge above a key": "driver:\n  <<: {version: '1'}\n  version: '570.10'\n",
    "a merge below the same value": "driver:\n  version: '570.10'\n  <<: {version: '570.10'}\n",
    "a merge": "driver:\n  <<: [{version: '570.10'}, {version: '1'}]\n",
}


@pytest.mark.parametrize("case", SAME)
def test_spellings_of_one_file_read_the_same(read, case):
    reading = read(SAME[case])
    assert (reading.tree, reading.findings) == ({"driver": {"version": "570.10"}, "version": "v26.7.0"}, [])


@pytest.mark.parametrize("text", ["", "{}", "# nothing\n", "USER-SUPPLIED VALUES:\nnull\n"])
def test_nothing_is_the_charts_defaults(read, text):
    reading = read(text)
    assert (reading.origin, reading.tree, reading.findings) == ("helm", {"version": "v26.7.0"}, [])


def test_a_key_that_only_holds_an_anchor_is_harmless(read):
    reading = read("""
        x-tolerations: &gpu [{key: sku, operator: Exists}]
        daemonsets: {tolerations: *gpu}
    """)
    assert reading.tree["daemonsets"]["tolerations"] == [{"key": "sku", "operator": "Exists"}]
    assert [finding.severity for finding in reading.findings] == ["warning"]


def test_json_may_escape_an_emoji(read):
    annotations = {"a": "\N{ROCKET}", "b": r"\ud83d\ude80"}
    assert (
        read(json.dumps({"daemonsets": {"annotations": annotations}})).tree["daemonsets"]["annotations"] == annotations
    )
