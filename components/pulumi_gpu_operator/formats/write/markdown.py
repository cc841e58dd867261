"""A review as Markdown, for a comment on a pull request: the verdict, a line for each install, and folded detail."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.wording import counted, first_few
from pulumi_gpu_operator.stack.review import InstallReview, Review, worst_eviction

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_MOST_IN_OVERVIEW = 8
_MOST_NAMED = 2
_MOST_LISTED = 50
_LONGEST_NAME = 200
_LONGEST_TEXT = 700
_PLAIN_WORD = re.compile(r"""[("']*[^\W_]+([-'/][^\W_]+|\.\d+)*[)"'.,;:?]*""")
_CUT = "More detail does not fit in a comment. `gpuop review --format json` has all of it."


def markdown_of_review(review: Review) -> str:
    groups = _alike(review.installs)
    overview = [f"- {_names(group)}: {_outcome(group[0])}" for group in groups[:_MOST_IN_OVERVIEW]]
    if others := sum(map(len, groups[_MOST_IN_OVERVIEW:])):
        overview.append(f"- {counted(others, 'more install')}, in the detail below")
    top = [f"## {_verdict(review)}", _scope(review), "\n".join(overview), *_next_steps(review)]
    text = "\n\n".join(filter(None, [*top, *map(_text, review.notes)]))
    sections = [_folded(_summary(group), _detail(group)) for group in groups]
    if review.passed_over:
        summary = f"{counted(len(review.passed_over), 'changed file')} not read"
        sections.insert(0, _folded(summary, _listed([_code(name) for name in review.passed_over])))
    detail = _fitting(sections, _MOST_CHARACTERS - len(text.encode(errors="replace")))
    if len(groups) > _MOST_NAMED:
        detail = f"<details><summary>Detail</summary>\n\n{detail}\n\n</details>"
    return f"{text}\n\n{detail}".rstrip() + "\n"


def _verdict(review: Review) -> str:
    installs = review.installs
    if not installs:
        found = "no install is changed" if review.untouched else "no install was found"
        unread = f", but {counted(len(review.passed_over), 'file')} could not be judged" if review.passed_over else ""
        return f"GPU review: {found}{unread}"
    hazard = "a hazard" if review.needs_acceptance else "an accepted hazard"
    counts = {
        "new errors in": sum(bool(each.new_errors) for each in installs),
        f"{hazard} in": sum(each.has_known_hazard for each in installs),
        "cannot tell the impact on": sum(each.cannot_tell for each in installs),
    }
    reasons = [f"{words} {counted(count, 'install')}" for words, count in counts.items() if count]
    evictions = _evictions(worst_eviction(each.effect.evicts for each in installs))
    return f"GPU review {'passes' if review.passes else 'fails'}: {', '.join([evictions, *reasons])}"


def _evictions(evicts: bool | None) -> str:
    return {True: "jobs are evicted", None: "jobs may be evicted", False: "no job is evicted"}[evicts]


def _scope(review: Review) -> str:
    total = counted(len(review.installs) + len(review.untouched), "install")
    scope = f"Compared with {_code(review.base[:12])}, this change touches {len(review.installs)} of {total}."
    if review.passed_over:
        scope += f" It also edits {counted(len(review.passed_over), 'file')} that may bear on one, listed as not read."
    return scope


def _next_steps(review: Review) -> Iterator[str]:
    if review.needs_acceptance:
        yield "To go ahead in spite of the hazards, add this to `.gpuop.yaml` in the same change, with your reason:"
        yield f"```yaml\naccept:\n  - token: {review.token}\n    reason:\n```"
    elif review.token:
        yield f"The hazards are accepted in `.gpuop.yaml`: {_text(review.accepted[review.token])}"


def _alike(installs: Sequence[InstallReview]) -> list[list[InstallReview]]:
    """Groups those that would read the same, as with a shared base. The gravest come first."""
    groups = defaultdict(list)
    for install in sorted(installs, key=_gravity, reverse=True):
        groups[_outcome(install), *_facts(install)].append(install)
    return list(groups.values())


def _gravity(install: InstallReview) -> tuple[bool, ...]:
    effect = install.effect
    stops = bool(install.new_errors or effect.hazards)
    return stops, bool(effect.evicts), effect.evicts is None, bool(install.new_findings), bool(effect.lines)


def _name(install: InstallReview) -> str:
    is_obvious = install.name.rpartition("/")[2] in (install.chart, install.tool, "manifests")
    return install.file if is_obvious else f"{install.file}#{install.name}"


def _names(group: Sequence[InstallReview]) -> str:
    return first_few([_code(_name(each)) for each in group], _MOST_NAMED)


def _outcome(install: InstallReview) -> str:
    effect, old, new = install.effect, install.old_release, install.new_release
    warnings = len(install.new_findings) - len(install.new_errors)
    parts = {
        install.status: install.status != "changed",
        _text(f"{old} to {new}"): bool(old and new and old != new),
        _text(f"assuming {new}"): install.release_is_assumed,
        "**hazard**": install.has_known_hazard,
        "**cannot tell**": install.cannot_tell,
        f"**{counted(len(install.new_errors), 'new error')}**": bool(install.new_errors),
        counted(warnings, "new warning"): bool(warnings),
        f"restarts {counted(len(effect.restarted), 'DaemonSet')}": bool(effect.restarted),
        f"deletes {counted(len(effect.deleted), 'DaemonSet')}": bool(effect.deleted),
        f"creates {counted(len(effect.created), 'DaemonSet')}": bool(effect.created),
        "nothing restarts": not (effect.lines or effect.hazards),
        _evictions(install.effect.evicts): True,
    }
    return ", ".join(words for words, applies in parts.items() if applies)


def _summary(group: Sequence[InstallReview]) -> str:
    # Markdown is not read inside this tag.
    name = f"<code>{html.escape(_one_line(_name(group[0]), _LONGEST_NAME))}</code>"
    return f"{name} and {len(group) - 1} more" if len(group) > 1 else name


def _detail(group: Sequence[InstallReview]) -> str:
    places = [_place(each) for each in group if len(group) > 1 or each.moved_from]
    return "\n\nThis holds for:\n\n".join(filter(None, (_listed(list(_facts(group[0]))), _listed(places))))


def _place(install: InstallReview) -> str:
    name = _code(_name(install))
    return f"{name}, moved from {_code(install.moved_from)}" if install.moved_from else name


def _facts(install: InstallReview) -> Iterator[str]:
    effect = install.effect
    yield from (_finding("Hazard", each) for each in effect.hazards)
    yield from (_finding(f"New {each.severity}", each) for each in install.new_findings)
    yield from (_finding("Warning", each) for each in effect.warnings)
    if effect.lines:
        yield from map(_text, effect.lines)
    elif not effect.hazards:
        yield "No operand changes."
    if install.is_allowed:
        yield "Its own `guard.allow` accepts the hazards."
    if install.release_is_assumed:
        yield _text(f"No release is named, so {install.new_release} is assumed. Give `version` in `.gpuop.yaml`.")
    if install.older_findings:
        yield f"It keeps {counted(install.older_findings, 'older finding')}, which `gpuop check` shows."
    yield from map(_text, install.notes)


def _finding(label: str, finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    where = [_code(part) for part in (finding.rule, place, finding.path) if part]
    return f"**{label}** {' '.join(where)}: {_text(finding.message)} {_text(finding.fix)}".rstrip()


def _listed(items: Sequence[str]) -> str:
    more = [f"and {len(items) - _MOST_LISTED} more"] if len(items) > _MOST_LISTED else []
    return "\n".join(f"- {item}" for item in (*items[:_MOST_LISTED], *more))


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _fitting(sections: Sequence[str], room: int) -> str:
    kept = []
    for section in sections:
        size = len(section.encode(errors="replace")) + 2
        if size <= room:
            kept.append(section)
            room -= size
    return "\n\n".join(kept if len(kept) == len(sections) else [*kept, _CUT])


def _text(text: str) -> str:
    """All but plain words becomes code, in which no host finds markup, a link, a mention or a command."""
    pieces = re.findall(r"(?:`[^`]+`|\S)+", _one_line(text, _LONGEST_TEXT))
    return " ".join(map(_word, pieces))


def _word(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word) and not re.fullmatch(r"\d+[.)]", word):
        return word
    core = word.rstrip(".,;:?") or word
    is_quoted = re.fullmatch(r"`[^`]+`", core)
    return _code(core[1:-1] if is_quoted else core) + word.removeprefix(core)


def _code(text: str) -> str:
    text = _one_line(text, _LONGEST_NAME).strip() or "?"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _one_line(text: str, longest: int) -> str:
    shown = "".join(each if each.isprintable() else " " for each in text[:longest])
    return f"{shown}..." if len(text) > longest else shown
