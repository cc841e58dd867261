import yaml


def plugin(file, key="any", default="any", **more):
    text = file if isinstance(file, str) else yaml.safe_dump({"version": "v1", **file})
    return {"devicePlugin": {"config": {"default": default, "data": {key: text}}}, **more}


def share(way="timeSlicing", options=None, **resource):
    return {"sharing": {way: {**(options or {}), "resources": [{"name": "nvidia.com/gpu", "replicas": 4, **resource}]}}}


def pool(**settings):
    return {"pools": [{"name": "a", **settings}]}


def metrics(text, name="dcgm-metrics.csv"):
    return {"dcgmExporter": {"config": {"data": {name: text}}}}


SLICED, MPS = plugin(share()), plugin(share("mps"))
PICKS = "nvidia.com/device-plugin.config"
RENAMED = {"renameByDefault": True}
RELAXED = share("mps", {"failRequestsGreaterThanOne": False})
UTIL = "DCGM_FI_DEV_GPU_UTIL, gauge, Utilisation\n"

CASES = [
    *(
        ("plugin-config-invalid", plugin(wrong), SLICED)
        for wrong in (
            "sharing: [",
            "just text",
            "a: &a [*a]",
            {"version": "v2"},
            {"sharing": {"timeSlicing": {"resources": []}}},
            {"sharing": {"timeSlicing": {"renameByDefault": True}}},
            share(replicas=1),
            share(replicas="4"),
            share(name="example.com/gpu"),
            share(name="g" * 60),
            share(devices="some"),
            share("mps", name="nvidia.com/mig-1g.5gb"),
            {"sharing": share()["sharing"] | share("mps")["sharing"]},
            {"flags": {"migStrategy": "both"}},
            {"flags": {"plugin": {"deviceListStrategy": ["envvar", "cdi"]}}},
            {"imex": {"channelIDs": [1]}},
        )
    ),
    ("plugin-config-unknown-key", plugin({"flags": RENAMED, **share()}), plugin(share(options=RENAMED))),
    ("plugin-config-unknown-key", plugin({"flag": {}}), plugin({"flags": {"plugin": {"deviceIdStrategy": "uuid"}}})),
    ("plugin-config-discarded", plugin(share(devices=[0])), plugin(share(devices="all"))),
    (
        "plugin-config-discarded",
        plugin(share(rename="nvidia.com/small")),
        plugin(share(options=RENAMED, rename="nvidia.com/gpu.shared")),
    ),
    ("plugin-config-discarded", plugin({"resources": {"gpus": [{"pattern": "*", "name": "big"}]}}), SLICED),
    (
        "plugin-flag-overridden",
        plugin({"flags": {"migStrategy": "none"}}),
        plugin({"flags": {"migStrategy": "single"}}),
    ),
    (
        "plugin-flag-overridden",
        plugin({"flags": {"plugin": {"deviceIDStrategy": "index"}}}),
        plugin({"flags": {"failOnInitError": True}}),
    ),
    ("plugin-flag-overridden", plugin(RELAXED, version="v26.3.3"), plugin(RELAXED, version="v26.7.0")),
    ("plugin-config-missing", {"devicePlugin": {"config": {"default": "time-slicing"}}}, SLICED),
    ("plugin-config-missing", plugin(share(), default="other"), SLICED),
    ("plugin-config-missing", SLICED | pool(labels={PICKS: "other"}), SLICED | pool(labels={PICKS: "any"})),
    ("plugin-config-missing", pool(labels={PICKS: "any"}), pool()),
    ("plugin-config-unselected", plugin(share(), key="default", default=None), SLICED),
    ("plugin-config-unselected", plugin(share(), key="_any"), plugin(share(), key="_any", default="_any")),
    ("config-edit-needs-restart", {"devicePlugin": {"config": {"name": "mine", "data": {"any": ""}}}}, SLICED),
    ("mps-cannot-start", MPS | {"mig": {"strategy": "mixed"}}, MPS),
    ("mps-cannot-start", MPS | {"gfd": {"enabled": False}}, SLICED | {"gfd": {"enabled": False}}),
    ("mps-cannot-start", plugin(share("mps", replicas=49)), plugin(share("mps", replicas=48))),
    (
        "mps-cannot-start",
        pool(gpu="V100", sharing={"mps": {"replicas": 17}}),
        pool(gpu="T4", sharing={"mps": {"replicas": 17}}),
    ),
    (
        "mps-cannot-start",
        MPS | pool(gpu="A30", labels={"nvidia.com/mig.config": "all-1g.6gb"}),
        MPS | pool(gpu="A30"),
    ),
    (
        "shared-resource-not-advertised",
        plugin(share(name="nvidia.com/mig-1g.5gb")),
        plugin(share(name="nvidia.com/mig-1g.5gb"), mig={"strategy": "mixed"}),
    ),
    ("shared-resource-not-advertised", plugin(share(name="nvidia.com/a100")), plugin(share(name="gpu"))),
    ("mps-is-experimental", MPS, SLICED),
    ("time-slicing-blurs-metrics", SLICED, SLICED | {"dcgmExporter": {"enabled": False}}),
    ("metrics-file-invalid", metrics(UTIL, "metrics.csv"), metrics(UTIL)),
    ("metrics-file-invalid", metrics(f"  # Load\n{UTIL}"), metrics(f"# Load, in %\r\n\n{UTIL}")),
    ("metrics-file-invalid", metrics("DCGM_FI_DEV_FB_USED,gauge,a, b"), metrics('DCGM_FI_DEV_FB_USED,gauge,"a, b"')),
    ("metrics-file-invalid", metrics('DCGM_FI_DEV_FB_USED, gauge, "a"'), metrics("dcgm_fb_used, gauge,")),
    ("metrics-file-invalid", metrics("GPU_UTIL, gauge, a"), metrics("DCGM_EXP_XID_ERRORS_COUNT, gauge, a")),
    ("metrics-file-invalid", metrics("DCGM_FI_DEV_FB_USED, gage, a"), metrics("DCGM_FI_DRIVER_VERSION, label, a")),
    ("metric-repeated", metrics(UTIL * 2), metrics(UTIL)),
]
