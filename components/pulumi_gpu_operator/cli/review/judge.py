"""What a change does to one install."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pulumi_gpu_operator.cli.inputs import Loaded, load_install
from pulumi_gpu_operator.core.findings import ConfigError, Finding, describe_crash
from pulumi_gpu_operator.core.release import last_patches
from pulumi_gpu_operator.core.tree import Tree, merge, pick, scalars_in
from pulumi_gpu_operator.fleet.hazards import Risk, hazard
from pulumi_gpu_operator.formats.read.installs import NETWORK_OPERATOR, Install
from pulumi_gpu_operator.formats.read.installs.set_flags import layers_of_flag
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.formats.repository.added_releases import releases_of
from pulumi_gpu_operator.formats.repository.change import Change, Side, Touched
from pulumi_gpu_operator.formats.repository.pairing import Pair, fingerprint
from pulumi_gpu_operator.formats.repository.search import VALUES
from pulumi_gpu_operator.formats.repository.surroundings import cannot_tell
from pulumi_gpu_operator.formats.repository.survey import SETTINGS_FILE
from pulumi_gpu_operator.formats.repository.unread import UNREAD
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.stack.decision import Live, decide
from pulumi_gpu_operator.stack.impact import Impact, impact
from pulumi_gpu_operator.stack.review import Effect, InstallReview, new_among


@dataclass(frozen=True)
class _Checked:
    loaded: Loaded | None
    """None where it cannot be read."""
    findings: list[Finding]
    """Its errors and warnings."""

    @property
    def release(self) -> str | None:
        """None where it may be named in something that was not read."""
        if self.loaded is None or (self.loaded.reading.release_is_assumed and self.loaded.config.unresolved):
            return None
        return self.loaded.version


@dataclass(frozen=True)
class Judge:
    change: Change
    options: Tree
    settings: Sequence[tuple[str, bool]] = ()
    """The arguments of --set, and then of --set-string, each with whether it is text."""

    def review(self, touched: Touched) -> InstallReview:
        pair, install = touched.pair, touched.pair.latest
        plain = InstallReview(install.chart, install.file, install.name, install.reader, "changed")
        try:
            result, predicted = self._compare(plain, pair)
        except Exception as error:
            # One install's failure must not hide the verdict on the others.
            why = f"the review itself failed with {describe_crash(error)}"
            result, predicted = plain, Impact(risks=(cannot_tell(why, _evidence(pair), "Please report this."),))
        effect = Effect.of(replace(predicted, risks=(*predicted.risks, *touched.risks, *_recreation(pair))))
        return replace(result, effect=effect, is_allowed=result.is_allowed and not touched.risks)

    def _compare(self, review: InstallReview, pair: Pair) -> tuple[InstallReview, Impact]:
        if pair.new is None:
            return replace(review, status="removed"), Impact(risks=(_removal(pair),))
        facts = self.change.head.settings.facts_for(pair.new.file, pair.new.name)
        after = self._check(pair.new, facts, self.change.head)
        is_assumed = bool(after.release and after.loaded and after.loaded.reading.release_is_assumed)
        review = replace(review, new_release=after.release, release_is_assumed=is_assumed, notes=list(_notes(pair)))
        if pair.old is None:
            is_read = after.loaded and not after.loaded.config.unresolved
            risks = () if is_read else (cannot_tell("the new install is not fully read", _evidence(pair)),)
            return replace(review, status="added", new_findings=after.findings), Impact(risks=risks)

        old_facts = self.change.base.settings.facts_for(pair.old.file, pair.old.name)
        # Facts describe the cluster, so a corrected one is no change to it. Only a new release is.
        same_facts = {**facts, "version": old_facts["version"]} if "version" in old_facts else facts
        before = self._check(pair.old, same_facts, self.change.base, with_rules=bool(after.findings))
        known = before if old_facts == same_facts else self._check(pair.old, old_facts, self.change.base)
        new_findings = new_among(after.findings, known.findings)
        effect, is_allowed = self._effect(pair, before, after)
        if is_assumed and not effect.hazards:
            effect = replace(effect, risks=(*effect.risks, *self._risks_on_other_releases(pair, facts, effect)))
        if pair.old.file != pair.new.file:
            review = replace(review, status="moved", moved_from=pair.old.file)
        review = replace(
            review,
            is_allowed=is_allowed,
            old_release=before.release,
            new_findings=new_findings,
            older_findings=len(after.findings) - len(new_findings),
        )
        return review, effect

    def _effect(self, pair: Pair, before: _Checked, after: _Checked) -> tuple[Impact, bool]:
        """With whether the install's own `guard.allow` accepts it."""
        if not (before.loaded and after.loaded):
            when, unread = ("after", after) if before.loaded or not after.loaded else ("before", before)
            why = f"the install cannot be read as it is {when} the change"
            return Impact(risks=(cannot_tell(why, _evidence(pair), str(unread.findings[0])),)), False
        old, new = before.loaded.config, after.loaded.config
        for loaded in (after.loaded, before.loaded):
            if loaded.config.release.borrowed_from:
                why = f"release {loaded.config.release.version} is neither shipped nor added"
                fix = next(each.fix for each in loaded.reading.findings if each.rule == "unknown-release")
                return Impact(risks=(cannot_tell(why, _evidence(pair), fix),)), False
        with releases_of(pair.latest.file, self.change.head.files):
            if new["guard.allow"]:
                verdict = decide(old, new, Live())
                return verdict.effect, verdict.allowed
            effect = impact(old, new)
        # A prediction cannot show what it could not read, so the token also covers what was written.
        written, locate = _evidence(pair), after.loaded.locate
        risks = [
            replace(each, finding=locate(each.finding), evidence=[each.evidence, written]) for each in effect.risks
        ]
        return replace(effect, risks=tuple(risks)), False

    def _risks_on_other_releases(self, pair: Pair, facts: Tree, assumed: Impact) -> Iterator[Risk]:
        """An all-clear for an assumed release has to hold for the last patch of every series."""
        if pair.latest.reader != VALUES and pair.latest.values:
            return  # Helm takes the newest where no version is named.
        if any(each.text("kind") in (None, "GpuOperator") for each in pair.latest.objects):
            return  # So does this library.
        if pair.latest.chart == NETWORK_OPERATOR:
            return  # The same edits drain on all its releases.
        for version in reversed(last_patches(RELEASES.shipped_versions()).values()):
            try:
                old, new = (self._load(install, {**facts, "version": version}).config for install in pair.sides)
            except ConfigError:
                continue  # It cannot be running that release.
            effect = impact(old, new)
            if effect.hazards or (effect.evicts_gpu_workloads and not assumed.evicts_gpu_workloads):
                why = f"no release is named, and on {version} it is not harmless"
                yield cannot_tell(why, _evidence(pair), f"Give `version` in `{SETTINGS_FILE}`.")
                return

    def _check(self, install: Install, facts: Tree, side: Side, with_rules: bool = True) -> _Checked:
        if install.reader == UNREAD:
            return _Checked(None, list(install.unresolved))
        if refused := list(_pulled_charts(install)):
            return _Checked(None, refused)
        try:
            # A change may add the file of the release that was already in use.
            with releases_of(install.file, self.change.head.files, side.files):
                loaded = self._load(install, facts)
                found = loaded.check() if with_rules else []
        except ConfigError as error:
            return _Checked(None, error.findings)
        return _Checked(loaded, [each for each in found if each.was_checked and each.severity != "info"])

    def _load(self, install: Install, facts: Tree) -> Loaded:
        """A declared release or namespace never takes the place of the install's own, whose change it would hide."""
        for text, as_string in self.settings if install.values else ():
            layers = layers_of_flag(install.values, Source(None, "--set"), text, as_string)
            install = replace(install, values=(*install.values, *layers))
        facts = merge(facts, self.options, {"namespace": None} if install.namespace else {})
        if install.chart == NETWORK_OPERATOR:
            facts = merge(facts, dict.fromkeys(("version", "chart", "namespace")))
        releases = pick(facts, ("version", "chart", "networkOperator"))
        facts = merge(facts, dict.fromkeys(releases))
        loaded = load_install(install, facts, any_release=True)
        needed = pick(releases, ("version", "chart")) if loaded.reading.release_is_assumed else {}
        if loaded.leaves_network_release_open:
            needed |= pick(releases, ["networkOperator"])
        return load_install(install, facts | needed, any_release=True) if needed else loaded


def _evidence(pair: Pair) -> list[str]:
    return list(map(fingerprint, pair.sides))


def _removal(pair: Pair) -> Risk:
    if pair.latest.reader in (VALUES, UNREAD):
        message = "This file is removed. An install that used it is removed too, or goes back to the defaults."
        return hazard("install-removed", (), message, _evidence(pair), evicts=None)
    message = "This install is removed or renamed. Once it is pruned, its nodes lose every operand and their GPUs."
    return hazard("install-removed", (), message, _evidence(pair), evicts=True)


def _recreation(pair: Pair) -> Iterator[Risk]:
    """A HelmRelease in another namespace is another object. A move of the operator's own is a hazard already."""
    if not (pair.old and pair.new) or not ("/" in pair.old.name and "/" in pair.new.name):
        return
    targets = {install.namespace and install.namespace.text(()) for install in pair.sides}
    if pair.old.name != pair.new.name and len(targets) == 1:
        yield _removal(pair)


def _notes(pair: Pair) -> Iterator[str]:
    if pair.latest.reader == VALUES:
        yield "Nothing that is read here installs this file, so it is judged as all the values of one install."
    if pair.old is None:
        yield "A new install is checked, and not compared with anything that already runs in its cluster."


def _pulled_charts(install: Install) -> Iterator[Finding]:
    """`chart` would have Helm read a path or an address that the repository chooses."""
    for source in install.objects:
        if source.text("kind") in (None, "GpuOperator"):
            for path, value in scalars_in(source.tree):
                is_in_json = isinstance(value, str) and len(path) <= 3 and '"chart"' in value
                if is_in_json or (path[-1:] == ("chart",) and len(path) <= 4):
                    fix = (
                        f"Add the release with `gpuop release add`, or list the file under `ignore` in {SETTINGS_FILE}."
                    )
                    message = "A review does not open a pulled chart."
                    yield source.at(path).place(Finding("values-elsewhere", "warning", (), message, fix))
