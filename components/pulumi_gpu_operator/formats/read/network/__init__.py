"""Reads the Network Operator's own forms of input. Only input that has one imports this."""

from dataclasses import replace

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, get, pick, put, remove
from pulumi_gpu_operator.formats.read.conform import Conformer, validated
from pulumi_gpu_operator.formats.read.forms import Forms
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.releases import of_chart_version
from pulumi_gpu_operator.formats.read.source import Source, topmost
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES
from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE, NETWORK_RELEASES
from pulumi_gpu_operator.network.sections import ROOT
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.model.network import as_whole

from .manifests import add_as_extra_objects, read_config_maps, read_manifests
from .settings import read_settings
from .values import read_bundled_nfd, read_values

_IDENTITY = ("namespace", "releaseName")
_LISTS = ("unset", "extraObjects")
_VERSION = (*ROOT, "version")


def read_alone(whole: Forms, options: Tree, version: str | None) -> tuple[Reading, Tree, list[Source]]:
    """For input without the GPU Operator. Also returns the options that are left to apply, and the unread objects."""
    forms = whole.network or Forms()
    reading = Reading(RELEASES.release(DEFAULT_RELEASE))
    if not forms.models:
        reading.origin = "helm" if forms.values else "manifest"
    reading.add(whole.findings)
    for key in pick(options, ("version", "chart")):
        message = "This is for the GPU Operator, which the input does not have."
        reading.report("not-read", "warning", key, message, "--network-release names the Network Operator's release.")

    release, reading.release_is_assumed = _choose_release(forms, version)
    unread = _read(reading, forms, whole.others, release, pick(options, _IDENTITY), has_version=bool(version))
    if forms.values and get(reading.tree, "nfd.enabled") is not False:
        read_bundled_nfd(reading, forms.values, release)
    for key in _IDENTITY:
        reading.sources[(key,)] = reading.sources.get((*ROOT, key), [])
    reading.tree = layered(as_whole(reading.tree["networkOperator"]), reading.tree)
    return reading, {key: options[key] for key in options.keys() - {"version", "chart", *_IDENTITY}}, unread


def read_beside(reading: Reading, forms: Forms, others: list[Source], version: str | None) -> list[Source]:
    """Adds to what has been read of the GPU Operator, and returns the objects that are still unread."""
    if forms.models and reading.origin != "model":
        message = "This library's own form cannot be layered over Helm values, add-on arguments or manifests."
        raise forms.models[0].unreadable(message, "Give one form; `gpuop import --to stack` converts.")
    if not (forms.models or forms.values) and reading.origin in ("model", "addon"):
        reading.unresolved += forms.unresolved
        reading.add([*forms.findings, *forms.unresolved])
        add_as_extra_objects(reading, forms.policies)
        return others

    try:
        release, is_assumed = _choose_release(forms, version or get(reading.tree, _VERSION))
    except ConfigError as error:
        if version or forms.models:
            raise
        # The GPU Operator can still be checked, though no change can be called harmless.
        unread = [
            replace(each, severity="warning", message=f"{each.message} It is not read.") for each in error.findings
        ]
        reading.unresolved += unread
        reading.add(unread)
        return others
    # It shares all but the tree, so that its NFD is not taken for the GPU Operator's.
    own = replace(reading, tree=pick(reading.tree, _LISTS))
    gpu_sources = dict(reading.sources)
    others = _read(own, forms, others, release, {}, has_version=bool(version))
    reading.sources |= {at: sources for at, sources in gpu_sources.items() if at[:1] != ROOT}
    if is_assumed:
        message = f"No release of the Network Operator is named, so {release.version} is assumed."
        reading.add([Finding("assumed-release", "info", _VERSION, message, "Pass --network-release.", input_path="")])
    brings_nfd = remove(own.tree, "nfd.enabled") is not False and get(
        own.tree, "networkOperator.operator.enabled", True
    )
    if brings_nfd and (forms.models or forms.values):
        _report_second_nfd(reading, topmost(forms.models or forms.values, "nfd.enabled"))
    own.tree.pop("nfd", None)
    # What both say of the cluster is taken from the GPU Operator's settings.
    reading.tree = layered(layered(own.tree, reading.tree), pick(own.tree, _LISTS))
    return others


def _report_second_nfd(reading: Reading, switch: Source) -> None:
    if reading.origin == "manifest" or get(reading.tree, "nfd.enabled") is False:
        put(reading.tree, "cluster.installed.nfd", True)
        message = "The Network Operator's own NFD is taken to run, and its settings are not read."
        reading.report("not-read", "info", (), message, "Check the Network Operator's file alone too.", switch)
    else:
        message = "Both operators install NFD, and the two would overwrite each other's labels and CRDs."
        reading.report("duplicate-nfd", "error", (), message, "Set `nfd.enabled` to false here.", switch)


def _choose_release(forms: Forms, version: str | None) -> tuple[Release, bool]:
    """The release, and whether it is only assumed. No other ever stands in for it."""
    source = topmost(forms.models, "version") if forms.models else forms.facts.get("version")
    written = source.text(()) if source else None
    if version:
        source = None
    elif source and written and not forms.models:
        version = of_chart_version(forms, source, NETWORK_RELEASES).version
    wanted = version or written or DEFAULT_NETWORK_RELEASE
    release = NETWORK_RELEASES.find(wanted)
    if release is None:
        unknown = replace(NETWORK_RELEASES.unknown(wanted), at=_VERSION)
        raise refusal(source.place(unknown) if source else unknown)
    return release, not (version or written)


def _read(
    reading: Reading, forms: Forms, others: list[Source], release: Release, options: Tree, has_version: bool
) -> list[Source]:
    _add_unresolved(reading, forms, {*options, *forms.facts, *(["version"] if has_version else [])})
    if forms.models and forms.values:
        message = "Helm values and this library's own form cannot be layered over each other."
        raise forms.values[0].unreadable(message, "Give one form; `gpuop import --to stack` converts.")
    if forms.models:
        read_settings(reading, forms.models)
    elif forms.values:
        read_values(reading, forms.values, release)

    facts = {key: source for key, source in pick(forms.facts, _IDENTITY).items() if key not in options}
    reading.sources |= {(*ROOT, key): [source] for key, source in facts.items()}
    written = {"networkOperator": {key: source.text(()) for key, source in facts.items()}}
    reading.overlay(validated(reading, Conformer(reading).settings(GpuOperatorArgs, written)))
    reading.overlay({"networkOperator": {**options, "version": release.version}})

    if reading.origin == "model":
        # The model's sections would take default images, which a manifest's do not.
        add_as_extra_objects(reading, forms.policies)
    else:
        read_manifests(reading, forms.policies)
    return read_config_maps(reading, others)


def _add_unresolved(reading: Reading, forms: Forms, given: set[str]) -> None:
    """An option, or another document, may give a version or a namespace that a reader could not find."""
    unresolved = [
        replace(each, at=(*ROOT, *each.at), fix=each.fix.replace("--release", NETWORK_RELEASES.option))
        if each.at
        else each
        for each in dict.fromkeys(forms.unresolved)
        if not (each.at and each.at[0] in given)
    ]
    reading.unresolved += unresolved
    reading.uninterpreted += forms.uninterpreted
    reading.add([*forms.findings, *unresolved])
