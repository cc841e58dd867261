"""gpuop review"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import click

from pulumi_gpu_operator.cli.inputs import fact_options
from pulumi_gpu_operator.cli.output import as_json, echo_json
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.repository.change import Change, find_change
from pulumi_gpu_operator.formats.repository.git import Git
from pulumi_gpu_operator.formats.repository.survey import SETTINGS_FILE
from pulumi_gpu_operator.stack.review import InstallReview, Review

from .judge import Judge


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--base", required=True, metavar="REV", help="The revision to compare with, such as origin/main.")
@click.option(
    "--format", "form", type=click.Choice(("markdown", "json", "sarif")), default="markdown", show_default=True
)
@click.option(
    "--python",
    "programs",
    metavar="FILE.py:NAME",
    multiple=True,
    help="Run this module at both revisions, and review the settings in its variable NAME. Can be repeated.",
)
@fact_options
def command(paths: tuple[str, ...], base: str, form: str, programs: tuple[str, ...], facts: Tree) -> None:
    """Review a change to a Git repository: for each install that it touches, the new findings and the impact.

    The working tree is compared with REV. With PATHs, only the installs that have a file there are reviewed. Facts,
    waivers and accepted hazards are read from .gpuop.yaml at the repository's root. The exit status is 1 for a new
    error, a hazard, or a change whose impact gpuop cannot tell.

    \b
    Examples:
      gpuop review --base origin/main
      gpuop review --base HEAD clusters/prod --format json
      gpuop review --base origin/main --python infra/gpu.py:ARGS
    """
    given = click.get_current_context().params
    if given["install"]:
        raise click.UsageError("A review covers every install. Narrow it with PATH, not with --install.")
    with closing(Git()) as git:
        commit = git.commit(base)
        within = [_from_root(git, path) for path in paths]
        modules = [_program(git, text) for text in programs]
        change = find_change(git, commit, within, modules)
        _refuse_missing(change, [*within, *(file for file, _ in modules)])
        settings = [*((text, False) for text in given["sets"]), *((text, True) for text in given["strings"])]
        judge = Judge(change, facts, settings)
        earlier_tokens = change.base.settings.accepted
        review = Review(
            base=commit,
            installs=sorted(map(judge.review, change.touched), key=lambda each: (each.file, each.name)),
            untouched=sorted(install.identity for install in change.untouched),
            passed_over=change.passed_over,
            accepted={key: why for key, why in change.head.settings.accepted.items() if key not in earlier_tokens},
            notes=list(_notes(change, git.is_in_history(commit))),
        )
    _print(review, form)
    sys.exit(0 if review.passes else 1)


def _from_root(git: Git, path: str) -> str:
    absolute = Path(os.path.normpath(Path.cwd() / path))
    if not absolute.is_relative_to(git.root):
        raise click.UsageError(f"{path} is outside the repository.")
    return absolute.relative_to(git.root).as_posix()


def _program(git: Git, text: str) -> tuple[str, str]:
    file, _, variable = text.rpartition(":")
    if not (file.endswith(".py") and variable.isidentifier()):
        raise click.BadParameter("must be FILE.py:NAME", param_hint="--python")
    return _from_root(git, file), variable


def _refuse_missing(change: Change, paths: list[str]) -> None:
    """A misspelt path would hold no install, and pass."""
    revisions = (change.base.files, change.head.files)
    for path in paths:
        if not any(path in files.entries or path in files.folders for files in revisions):
            raise click.UsageError(f"{path} is in neither revision of the repository.")


def _notes(change: Change, base_is_in_history: bool) -> Iterator[str]:
    old, new = change.base.settings, change.head.settings
    if (old.facts, old.ignored) != (new.facts, new.ignored):
        yield f"This change edits facts, waivers or ignored paths in `{SETTINGS_FILE}`, and is judged by the new ones."
    if change.touched and not base_is_in_history:
        yield "The base is not in this checkout's history, so its newer commits show as undone. Merge it first."


def _print(review: Review, form: str) -> None:
    # A file's name need not be UTF-8.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if form == "json":
        echo_json(_as_json(review))
    elif form == "sarif":
        from pulumi_gpu_operator.formats.write.sarif import sarif_of_review

        echo_json(sarif_of_review(review))
    else:
        from pulumi_gpu_operator.formats.write.markdown import markdown_of_review

        click.echo(markdown_of_review(review), nl=False)


def _as_json(review: Review) -> Tree:
    return {
        "base": review.base,
        "passes": review.passes,
        "token": review.token,
        "accepted": review.token in review.accepted,
        "installs": list(map(_install_as_json, review.installs)),
        "untouched": review.untouched,
        "notRead": review.passed_over,
        "notes": review.notes,
    }


def _install_as_json(install: InstallReview) -> Tree:
    effect = install.effect
    return {
        "chart": install.chart,
        "file": install.file,
        "name": install.name,
        "tool": install.tool,
        "status": install.status,
        "movedFrom": install.moved_from,
        "releases": {"old": install.old_release, "new": install.new_release, "assumed": install.release_is_assumed},
        "findings": list(map(as_json, install.new_findings)),
        "olderFindings": install.older_findings,
        "cannotTell": install.cannot_tell,
        "evictsGpuWorkloads": effect.evicts is not False,
        "created": effect.created,
        "deleted": effect.deleted,
        "restarted": effect.restarted,
        "hazards": list(map(as_json, effect.hazards)),
        "warnings": list(map(as_json, effect.warnings)),
        "inferred": effect.inferred,
        "notes": install.notes,
    }
