"""The policy packs against packs with one empty rule each."""

from pathlib import Path

from measure import ROOT, Bench, ratio, table

from harness.stack import Stack

PACKS = ("baseline", "production", "airgap")

# Components stand for all resources: with no provider's work to hide in, the packs' share is at its largest.
PROGRAM = """
from pulumi import ComponentResource

values = {{"driver": {{"version": "580.65.06"}}}}
ComponentResource("kubernetes:helm.sh/v3:Release", "gpu", {{"chart": "gpu-operator", "values": values}})
for index in range({count}):
    metadata = {{"name": f"app-{{index}}", "namespace": "apps", "labels": {{"app": "web", "tier": "front"}}}}
    pod = {{"containers": [{{"name": "web", "image": "nginx:1.27", "ports": [{{"containerPort": 80}}]}}]}}
    token, body = [
        ("kubernetes:core/v1:ConfigMap", {{"data": {{"app.conf": "port = 80"}}}}),
        ("kubernetes:apps/v1:Deployment", {{"spec": {{"template": {{"spec": pod}}}}}}),
        ("kubernetes:core/v1:Service", {{"spec": {{"ports": [{{"port": 80}}]}}}}),
        ("aws:s3/bucket:Bucket", {{"tags": {{"team": "web"}}}}),
    ][index % 4]
    ComponentResource(token, f"app-{{index}}", {{"metadata": metadata, **body}})
"""

EMPTY = """
from pulumi_policy import PolicyPack, ResourceValidationPolicy

PolicyPack("{name}", [ResourceValidationPolicy("empty", "Does nothing.", lambda args, report: None)])
"""


def each_pack(bench: Bench) -> None:
    _compare(bench, 20, {f"`{name}`": (name,) for name in PACKS})


def all_packs(bench: Bench) -> None:
    _compare(bench, 2000, {"All three": PACKS})


def pack_flags(bench: Bench, names: tuple[str, ...] = PACKS, home: Path = ROOT / "policies") -> list[str]:
    # With no mirror `airgap` objects to the images, and a mandatory objection would cut the preview short.
    (advisory := bench.folder / "advisory.json").write_text('{"all": "advisory"}')
    return [flag for name in names for flag in (f"--policy-pack={home / name}", f"--policy-pack-config={advisory}")]


def _compare(bench: Bench, count: int, cases: dict[str, tuple[str, ...]]) -> None:
    homes = {"ours": ROOT / "policies", "empty": bench.scratch()}
    for name in PACKS:
        (pack := homes["empty"] / name).mkdir()
        (pack / "PulumiPolicy.yaml").write_text("runtime: python\n")
        (pack / "__main__.py").write_text(EMPTY.format(name=name))
    stack = Stack(bench.scratch(), PROGRAM.format(count=count))
    for case, whose in bench.interleaved([(case, whose) for case in cases for whose in homes]):
        output = bench.pulumi((case, whose), stack, "preview", *pack_flags(bench, cases[case], homes[whose]))
        assert ("image-on-public-registry" in output) == (whose == "ours" and "airgap" in cases[case]), output
    rows = []
    for case in cases:
        ours, empty = bench[case, "ours"], bench[case, "empty"]
        rows.append([case, ours, empty, ratio(ours.median, empty.median)])
    table(f"Policy packs on {count:,} resources", ["Packs", "Ours", "One empty rule each", "Ratio"], rows)
