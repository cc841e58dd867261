"""The two checks: a word in a known place must be a setting there, and any other must not look like a typo of one."""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import nearest
from pulumi_gpu_operator.core.model.fields import fields

from .lookups import Lookups
from .places import MODELS, Place, place_of
from .program import Program
from .values import Literal

REPOSITORY = Path(__file__).parents[2]
OTHER_WORDS = Path(__file__).with_name("other_words.toml")
SETTINGS = {key for model in MODELS for key in fields(model)}
_PYTHON_NAMES = {field.name for model in MODELS for field in fields(model).values()}
_PATH = re.compile(r"\.?[a-z]\w*(\.[a-z]\w*)*\.?")
_QUOTED_PATH = re.compile(r"`([a-z]\w*(?:\.[a-z]\w*)+)`")


class Misspelling(NamedTuple):
    at: Literal
    word: str
    cause: str

    def __str__(self) -> str:
        return f"{self.at.file}:{self.at.line}: {self.cause}"


def source_files() -> dict[str, str]:
    files = sorted(file for folder in ("components", "policies") for file in REPOSITORY.glob(f"{folder}/**/*.py"))
    return {file.relative_to(REPOSITORY).as_posix(): file.read_text(encoding="utf-8") for file in files}


def misspellings(files: dict[str, ast.Module]) -> list[Misspelling]:
    """For parsed files, by their paths from the top of the repository."""
    other_words = tomllib.loads(OTHER_WORDS.read_text(encoding="utf-8"))
    lookups = Program(files).visit_all()
    misplaced = list(_not_in_their_place(lookups))
    judged = lookups.found | {(each.at, each.word) for each in misplaced}
    alike = [each for literal, path in _paths_in(files) for each in _look_alikes(literal, path, judged)]
    found = [each for each in misplaced if not _is_listed(each, other_words["beside-settings"])]
    found += [each for each in alike if not _is_listed(each, other_words["alike"])]
    return sorted(set(found))


def _is_listed(misspelling: Misspelling, words_by_file: dict[str, list[str]]) -> bool:
    patterns = (pattern for pattern, words in words_by_file.items() if misspelling.word in words)
    return any(fnmatch(misspelling.at.file, f"*/{pattern}") for pattern in patterns)


def _not_in_their_place(lookups: Lookups) -> Iterator[Misspelling]:
    for (literal, word), places in lookups.missed.items():
        if (literal, word) in lookups.found or (literal, word) in lookups.free:
            continue
        if choices := sorted({str(choice) for place in places for choice in place.choices}):
            yield Misspelling(literal, word, f"`{word}` is not one of {', '.join(choices)}.")
            continue
        sections = " or ".join(sorted({place.name for place in places})[:3])
        near = nearest(word, sorted(key for place in places for key in place.settings))
        hint = f" Did you mean `{near}`?" if near else ""
        yield Misspelling(literal, word, f"`{word}` is not a setting of {sections}.{hint}")


def _paths_in(files: dict[str, ast.Module]) -> Iterator[tuple[Literal, str]]:
    """The strings that could be a setting or a path, and the paths that messages quote."""
    for file, tree in files.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                paths = [node.value] if _PATH.fullmatch(node.value) else _QUOTED_PATH.findall(node.value)
                yield from ((Literal(file, node.lineno, node.col_offset), path.strip(".")) for path in paths)


def _look_alikes(literal: Literal, path: str, judged: set[tuple[Literal, str]]) -> Iterator[Misspelling]:
    words = path.split(".")
    unplaced = [word for word in words if (literal, word) not in judged]
    for word in unplaced:
        if near := _near_setting(word):
            yield Misspelling(literal, word, f"`{word}` is not a setting. Did you mean `{near}`?")
    is_loose_path = len(words) > 1 and unplaced == words and SETTINGS.issuperset(words)
    if is_loose_path and not any(_leads_somewhere(place_of(model), words) for model in MODELS):
        yield Misspelling(literal, path, f"No part of the model has the path `{path}`.")


def _leads_somewhere(place: Place, words: list[str]) -> bool:
    if not words or place.kind in ("map", "any"):
        return True
    if place.kind == "list":
        return any(_leads_somewhere(item, words) for item in place.items)
    return any(_leads_somewhere(inner, words[1:]) for inner in place.settings.get(words[0], ()))


@cache
def _near_setting(word: str) -> str | None:
    """A setting that differs from the word by case, or by one letter added, dropped, changed or moved."""
    if word in SETTINGS or word in _PYTHON_NAMES or len(word) == 1:
        return None
    near = sorted({setting for form in _less_one_letter(word) for setting in _settings_by_form().get(form, ())})
    if len(word) == 2:
        # With one letter changed, nearly every short word would be near a setting.
        return next((setting for setting in near if set(word.lower()) <= set(setting.lower())), None)
    return nearest(word, near)


@cache
def _settings_by_form() -> dict[str, list[str]]:
    settings = defaultdict(list)
    for setting in SETTINGS:
        for form in _less_one_letter(setting):
            settings[form].append(setting)
    return settings


def _less_one_letter(word: str) -> set[str]:
    """The word itself too. Two words that share one of these forms are one slip apart."""
    lower = word.lower()
    return {lower[:index] + lower[index + 1 :] for index in range(len(lower) + 1)}
