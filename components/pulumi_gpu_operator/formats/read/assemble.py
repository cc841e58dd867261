"""Reads the sorted documents into one Reading, and applies the command's options over them."""

from collections import Counter

from pulumi_gpu_operator.clouds.oke.resolve import addon_release, addon_version
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.fields import Shape
from pulumi_gpu_operator.core.model.layers import layered_all
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, get, merge, pick
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.model.merging import FILE_HEADER

from .conform import Conformer, validated, without_secrets
from .contents import read_contents
from .forms import Forms
from .helm.reader import read_helm
from .manifests import read_drivers, read_policies
from .reading import Reading
from .releases import choose_release
from .source import Source

MAX_DOCUMENTS = 500
# What the readers of the forms need to know before they start.
_EARLY_OPTIONS = ("namespace", "releaseName", "platform", "operator")


def assemble(forms: Forms, options: Tree, patches: bool = False) -> Reading:
    _refuse_mixed_forms(forms)
    network_version = get(options, "networkOperator.version")
    options = GpuOperatorArgs.from_tree(_without_network_version(options)).tree()
    if forms.network and not forms.has_configuration():
        from .network import read_alone

        reading, options, others = read_alone(forms, options, network_version)
        _report_unread(reading, others)
        _apply_options(reading, options)
        return reading
    choice = choose_release(forms, options)
    reading = Reading(choice.release, release_is_assumed=choice.is_assumed)
    reading.add(forms.findings)
    _add_unresolved(reading, forms, options)
    if forms.models:
        _read_model(reading, forms.models)
    elif forms.addons:
        from .addons import read_addons

        read_addons(reading, forms.addons)
    else:
        if forms.values:
            reading.origin = "helm"
        elif forms.policies or forms.drivers:
            reading.origin = "manifest"
            _find_facts_in_manifests(forms)
        _read_facts(reading, forms, options)
    reading.overlay(pick(options, _EARLY_OPTIONS))
    if forms.values:
        read_helm(reading, forms.values, forms.others)
    read_policies(reading, forms.policies, forms.others, patches)
    if forms.drivers:
        read_drivers(reading, forms.drivers)
        if reading.origin == "manifest" and not forms.policies:
            message = "There is no ClusterPolicy here, so the NVIDIADrivers are read beside the chart's default one."
            reading.report("partial-policy", "info", (), message, source=forms.drivers[0].at("kind"))
    others = read_contents(reading, forms.others)
    if forms.network:
        from .network import read_beside

        others = read_beside(reading, forms.network, others, network_version)
    _report_unread(reading, others)
    _apply_options(reading, options)
    if network_version and _installs_network_operator(reading.tree):
        reading.sources["networkOperator", "version"] = []
        reading.overlay(validated(reading, {"networkOperator": {"version": network_version}}))
    if release := addon_release(reading.tree):
        reading.release = release
        reading.release_is_assumed = not numbers(addon_version(reading.tree) or "")
    elif reading.origin != "model" or "version" in reading.tree:
        reading.tree["version"] = reading.release.version
    if reading.release.borrowed_from:
        _report_stand_in(reading, choice.source)
    return reading


def _without_network_version(options: Tree) -> Tree:
    """That option says which Network Operator is meant, and asks for none."""
    if list(options.get("networkOperator") or ()) != ["version"]:
        return options
    return {key: value for key, value in options.items() if key != "networkOperator"}


def _installs_network_operator(tree: Tree) -> bool:
    return "networkOperator" in tree or ("okeAddons" not in tree and bool(nvidia_fabric_pools(tree)))


def _add_unresolved(reading: Reading, forms: Forms, options: Tree) -> None:
    """An option, or another document, may give a version or a namespace that a reader could not find."""
    given = {*options, *forms.facts, "version"} if "chart" in options else {*options, *forms.facts}
    reading.unresolved = [each for each in dict.fromkeys(forms.unresolved) if not (each.at and each.at[0] in given)]
    reading.uninterpreted = forms.uninterpreted
    reading.add(reading.unresolved)


def _report_stand_in(reading: Reading, source: Source | None) -> None:
    unknown = RELEASES.unknown(reading.release.version)
    message = (
        f"{unknown.message} Its default images are not known, and its keys and fields are taken to be those of"
        f" {reading.release.borrowed_from}."
    )
    by_addon = get(reading.tree, "okeAddons.gpuOperator.version") is not None
    # Helm or OKE can install it, and a component of ours cannot.
    is_fatal = reading.origin == "model" and "okeAddons" not in reading.tree
    at = "okeAddons.gpuOperator.version" if by_addon else "version"
    reading.report(unknown.rule, "error" if is_fatal else "warning", at, message, unknown.fix, source)


def _refuse_mixed_forms(forms: Forms) -> None:
    for sources in (forms.models, forms.values, forms.policies, forms.drivers, forms.addons):
        if len(sources) > MAX_DOCUMENTS:
            raise sources[MAX_DOCUMENTS].unreadable(f"Is past the limit of {MAX_DOCUMENTS} documents of one form.")
    bases = [sources for sources in (forms.models, forms.values, forms.addons) if sources]
    if len(bases) > 1:
        message = "Helm values, add-on arguments and this library's own form cannot be layered over each other."
        fix = "Give one form; `gpuop import --to stack` converts. A bare map is always Helm values."
        raise bases[1][0].unreadable(message, fix)


def _read_model(reading: Reading, layers: list[Source]) -> None:
    reading.sources[()] = layers
    for layer in layers:
        if not (layer.tree is None or isinstance(layer.tree, dict)):
            raise layer.unreadable("Must be a map of settings.")
    tree = layered_all([layer.tree or {} for layer in layers], Shape("object", GpuOperatorArgs))
    conformer = Conformer(reading, python_names=True)
    settings = without_secrets({key: value for key, value in tree.items() if key not in FILE_HEADER})
    reading.tree = validated(reading, conformer.settings(GpuOperatorArgs, settings))
    conformer.report_unknown_keys()
    for path in conformer.nulls:
        if len(path) > 1 and get(reading.release.defaults, path) is not None:
            message, fix = "Null leaves the default in place here.", "To remove a default, name its path in `unset`."
            reading.report("invalid-value", "warning", path, message, fix)
    for path, scalar in conformer.unquoted:
        if layers[-1].path and isinstance(scalar.value, float):
            message = "Without quotes, Pulumi hands this to the program as a number, which is refused."
            reading.report("unquoted-text", "error", path, message, "Put it in quotes.", corrected=True)


def _find_facts_in_manifests(forms: Forms) -> None:
    for policy in forms.policies:
        forms.fact("namespace", policy.at("status.namespace"))
        if policy.text(("metadata", "labels", "app.kubernetes.io/component")) == "gpu-operator":
            instance = policy.at(("metadata", "labels", "app.kubernetes.io/instance"))
            forms.fact("releaseName", policy.at(("metadata", "annotations", "meta.helm.sh/release-name")), instance)
    for source in forms.others:
        if (source.text("kind"), source.text("metadata.name")) == ("Deployment", "gpu-operator"):
            forms.fact("namespace", source.at("metadata.namespace"))


def _read_facts(reading: Reading, forms: Forms, options: Tree) -> None:
    facts = {key: source for key, source in forms.facts.items() if key not in options}
    reading.sources |= {(key,): [source] for key, source in facts.items()}
    if given := {key: source.text(()) for key, source in facts.items() if key != "version"}:
        reading.tree = validated(reading, Conformer(reading).settings(GpuOperatorArgs, given))


def _report_unread(reading: Reading, objects: list[Source]) -> None:
    if counts := Counter(str(source.text("kind")) for source in objects):
        kinds = ", ".join(f"{count} {kind[:40]}" for kind, count in counts.most_common(12))
        message = f"These objects are not read, as no setting holds them: {kinds}."
        reading.report("not-read", "info", (), message, source=objects[0])


def _apply_options(reading: Reading, options: Tree) -> None:
    options, own = dict(options), reading.tree.get("pools")
    facts = options.pop("pools", None) if own else None
    if own and facts:
        if len(facts) not in (1, len(own)):
            message = f"The options describe {len(facts)} groups of nodes, and the input has {len(own)} pools."
            raise refusal(
                Finding("invalid-value", "error", ("pools",), message, "Give each option once, or once for each pool.")
            )
        pairs = zip(own, facts * len(own), strict=False)
        reading.tree["pools"] = [merge(fact, {"gpu": None} if "shape" in pool else {}, pool) for pool, fact in pairs]
    if "version" in options and "chart" not in options:
        reading.tree.pop("chart", None)
    for key, value in options.items():
        if isinstance(value, dict) and key in reading.tree:
            reading.sources |= {(key, inner): [] for inner in value}
        else:
            reading.sources[(key,)] = []
    checks = options.get("checks")
    if isinstance(checks, dict):
        # Waivers and packs add up.
        lists = pick(reading.tree.get("checks", {}), ("packs", "waivers"))
        options["checks"] = {**checks, **{key: [*items, *checks.get(key, [])] for key, items in lists.items()}}
    reading.overlay(options)
