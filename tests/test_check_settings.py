"""The check that makes a misspelt setting fail scripts/lint."""

import ast
import random
import sys
from string import ascii_lowercase

import pytest

from harness.reference import ROOT
from pulumi_gpu_operator.core.model.fields import fields, models_in, shape_at
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

sys.path.append(str(ROOT / "tools"))
from check_settings.check import misspellings, source_files

MODELS = models_in(GpuOperatorArgs)
SETTINGS = sorted({key for model in MODELS for key in fields(model)})
CORE = [f"components/pulumi_gpu_operator/core/{name}.py" for name in ("config", "rules")]
EXAMPLE = """\
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, changed
SWITCHES = {{"gds.enabled": 1}}
def example(config: Config, pool: ResolvedPool, pod):
    {}
"""


def check(line):
    files = {file: ast.parse((ROOT / file).read_text()) for file in CORE}
    files["components/pulumi_gpu_operator/example.py"] = ast.parse(EXAMPLE.format(line))
    return [str(found) for found in misspellings(files)]


@pytest.mark.parametrize(
    ("line", "right", "wrong"),
    [
        ('config["driver.WORD"]', "version", "installDir"),
        ('config["pools", 0, "WORD"]', "gpu", "enabled"),
        ('config.gave("WORD.installDir")', "toolkit", "installer"),
        ('config.derive("operator.resources", {"WORD": {}})', "limits", "env"),
        ('config.env("WORD")', "toolkit", "nonsense"),
        ('changed(config, ("mig", "WORD"))', "strategy", "enabled"),
        ('get(config.values["driver"], "rdma.WORD")', "useHostMofed", "version"),
        ('Problem("cdi.WORD", "A message.")', "enabled", "version"),
        ('[config[f"{key}.version"] for key in ("gds", "WORD")]', "gfd", "gpu"),
        ('[config[path] for path in {**SWITCHES, "WORD.enabled": 2}]', "gfd", "gpu"),
        ('[each.get("WORD") for each in config["pools"] or []]', "os", "platform"),
        ('"WORD" in pool', "nodeNames", "node_names"),
        ('config["policyKind"] == "WORD"', "GPUCluster", "GpuCluster"),
        ('pod["WORD"]', "tolerations", "tolertions"),
        ('pod.reads("toolkit.WORD")', "installDir", "usePrecompiled"),
        ('print("Set `driver.WORD` first.")', "enabled", "enabeld"),
    ],
)
def test_only_the_wrong_word_is_reported(line, right, wrong):
    assert check(line.replace("WORD", right)) == []
    (message,) = check(line.replace("WORD", wrong))
    assert wrong in message


def test_the_message_has_the_place_and_the_right_name():
    assert check('config["driver.usePrecompield"]') == [
        "components/pulumi_gpu_operator/example.py:5: `usePrecompield` is not a setting of Driver."
        " Did you mean `usePrecompiled`?"
    ]


def test_another_tools_keys_need_no_list():
    assert check('pod["spec"]["syncPolicy"].get("automated")') == []


def strings_of_settings(files):
    """Every string that is made of the model's names, whatever is done with it."""
    names = set(SETTINGS)
    for file, tree in files.items():
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and names.issuperset(node.value.strip(".").split(".")):
                yield file, node


def slip(word, rng):
    at, letter = rng.randrange(1, len(word)), rng.choice(ascii_lowercase)
    dropped, doubled = word[:at] + word[at + 1 :], word[:at] + word[at - 1 :]
    changed, recased = word[:at] + letter + word[at + 1 :], word[:at] + word[at].swapcase() + word[at + 1 :]
    swapped = word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :]
    return rng.choice([dropped, doubled, changed, recased, swapped])


def with_a_typo(path, rng):
    words = path.split(".")
    at = rng.choice([index for index, word in enumerate(words) if word])
    while words[at] in SETTINGS:
        words[at] = slip(path.split(".")[at], rng)
    return ".".join(words), words[at]


def in_the_wrong_section(path, rng):
    section = path.rpartition(".")[0]
    shape = shape_at(GpuOperatorArgs, section)
    if not section or not shape or not shape.model or not shape_at(GpuOperatorArgs, path):
        return None
    word = rng.choice([word for word in SETTINGS if word not in fields(shape.model)])
    return f"{section}.{word}", word


def lone_keys(files):
    """The last word of what is asked of a variable named `config` or `pool`. `pools` stays, so that pools are found."""
    for file, tree in files.items():
        for node in ast.walk(tree):
            match node:
                case (
                    ast.Subscript(value=ast.Name(id="config" | "pool"), slice=key)
                    | ast.Call(func=ast.Attribute(value=ast.Name(id="config" | "pool")), args=[key, *_])
                    | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id="pool")])
                ):
                    last = key.elts[-1] if isinstance(key, ast.Tuple) else key
                    if isinstance(last, ast.Constant) and last.value in SETTINGS and last.value != "pools":
                        yield file, last


def of_another_section(_path, _rng):
    return "deleteEmptyDir", "deleteEmptyDir"


@pytest.mark.parametrize(
    ("strings", "mistake", "least"),
    [
        (strings_of_settings, with_a_typo, 0.99),
        (strings_of_settings, in_the_wrong_section, 0.99),
        (lone_keys, of_another_section, 0.9),
    ],
)
def test_mistakes_all_over_the_source_are_found(strings, mistake, least):
    files, rng, made = {file: ast.parse(text) for file, text in source_files().items()}, random.Random(14), []
    for file, node in strings(files):
        if wrong := mistake(node.value, rng):
            node.value, word = wrong
            made.append(((file, node.lineno, node.col_offset), word, node.value))
    found = {(each.at, each.word) for each in misspellings(files)}
    missed = [(*at, path) for at, word, path in made if (at, word) not in found and (at, path) not in found]
    print(f"Found {len(made) - len(missed)} of {len(made)}.", *missed, sep="\n")
    assert len(made) > 200
    assert 1 - len(missed) / len(made) >= least
