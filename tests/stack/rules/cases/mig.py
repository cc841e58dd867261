import yaml

OFF = {"all-disabled": [{"devices": "all", "mig-enabled": False}]}
VMS = {"sandboxWorkloads": {"enabled": True}}


def entry(profiles, **more):
    return {"devices": "all", "mig-enabled": True, "mig-devices": profiles, **more}


def file(text, name="config.yaml", section="migManager", **config):
    text = text if isinstance(text, str) else yaml.safe_dump(text)
    return {section: {"config": {"data": {name: text}, **config}}}


def layouts(base=OFF, **named):
    return file({"version": "v1", "mig-configs": base | named})


def vgpus(counts, name="default", **config):
    sets = {name: [{"devices": "all", "vgpu-devices": counts}]}
    return VMS | file({"version": "v1", "vgpu-configs": sets}, section="vgpuDeviceManager", **config)


def pool(gpu="A100-40GB", layout=None, **settings):
    labels = {"nvidia.com/mig.config": layout} if layout else {}
    return {"pools": [{"name": "a", "gpu": gpu, "labels": labels, **settings}]}


def split(profiles, gpu="A100-40GB", devices=None, **settings):
    return pool(gpu, sharing={"mig": {"profiles": profiles, "devices": devices}}, **settings)


HALVES, UNEVEN = {"3g.20gb": 2}, {"3g.20gb": 1, "1g.5gb": 2}
GOOD = layouts(halves=[entry(HALVES)])
FOR_80GB = [entry({"3g.40gb": 2})]
FIRST_WHOLE = split(HALVES, devices=[{"indices": [0]}], gpusPerNode=2)
HOST_DRIVER = {"driver": {"enabled": False}}

CASES = [
    *(
        ("mig-config-invalid", wrong, layouts(a=[entry({"1c.3g.20gb": 3}, **{"device-filter": ["0x20B010DE"]})]))
        for wrong in (
            file("version: v1", "mig.yaml"),
            file("{"),
            file({"mig-configs": OFF}),
            file({"version": "v1", "mig-configs": {}}),
            file({"version": "v1", "mig-configs": OFF, "extra": 1}),
            layouts(a=[]),
            layouts(a=[{"devices": "all"}]),
            layouts(a=[{"devices": "all", "mig-enabled": True}]),
            layouts(a=[entry(HALVES, devices="0")]),
            layouts(a=[entry(HALVES, **{"mig-enabled": False})]),
            layouts(a=[entry(HALVES, **{"device-filter": "A100"})]),
            layouts(a=[entry(HALVES, **{"device-filter": 0x20B010DE})]),
            layouts(a=[entry({"3g": 2})]),
            layouts(a=[entry({"3g.20gb": 0})]),
            layouts(**{"all-1g.5gb+me": [entry({"1g.5gb+me": 1})]}),
            {"migManager": {"gpuClientsConfig": {"data": {"config.yaml": ""}}}},
        )
    ),
    ("vgpu-config-invalid", vgpus({"A10-4Q": "six"}), vgpus({"A10-4Q": 6})),
    ("vgpu-config-missing", vgpus({"A10-4Q": 6}, "small"), vgpus({"A10-4Q": 6}, "small", default="small")),
    (
        "vgpu-config-missing",
        vgpus({"A10-4Q": 6}) | pool("A10", workload="vm-vgpu", labels={"nvidia.com/vgpu.config": "big"}),
        pool("A10", vgpuTypes={"A10-4Q": 6}, nodeNames=["n"]),
    ),
    ("vgpu-type-of-other-gpu", pool("L4", vgpuTypes={"A10-4Q": 6}), pool("A100-40GB", vgpuTypes={"A100-1-5C": 7})),
    ("mig-layout-missing", layouts({}, halves=[entry(HALVES)]), GOOD),
    ("mig-layout-missing", GOOD | pool(layout="all-1g.5gb"), GOOD | pool(layout="halves")),
    ("mig-layout-missing", pool(layout="all-3g.40gb"), pool(layout="all-1g.5gb.me")),
    ("mig-layout-does-not-fit", split({"3g.20gb": 2, "1g.5gb": 1}), split({"3g.20gb": 1, "4g.20gb": 1})),
    ("mig-layout-does-not-fit", split({"1g.10gb": 7}), split({"1g.10gb": 7}, "A100-80GB")),
    ("mig-layout-does-not-fit", split(HALVES, "L4"), split(HALVES, "Z900")),
    ("mig-layout-does-not-fit", split({"1g.5gb": 8}, None), split({"1g.5gb": 7}, None)),
    ("mig-layout-does-not-fit", GOOD | pool("H100", "halves"), GOOD | pool("A800-40GB", "halves")),
    (
        "mig-layout-does-not-fit",
        layouts(a=[entry({"1c.3g.20gb": 7})]) | pool(layout="a"),
        layouts(a=[entry({"1c.3g.20gb": 6})]) | pool(layout="a"),
    ),
    ("mig-layouts-fit-no-gpu", layouts(a=FOR_80GB) | pool(), layouts(a=FOR_80GB, b=[entry(HALVES)]) | pool()),
    ("mig-layouts-fit-no-gpu", layouts(a=[entry({"3g.20gb": 3})]), layouts()),
    (
        "mig-layouts-fit-no-gpu",
        layouts(a=[entry(HALVES, **{"device-filter": "0x233010DE"})]) | pool(),
        layouts(a=[entry(HALVES, **{"device-filter": "0x20B010DE"})]) | pool(),
    ),
    ("mig-layout-unchecked", split(HALVES, "Z900"), split(HALVES)),
    ("mig-layout-unchecked", split(HALVES, "A100"), split(HALVES, "A100", shape="p4d.24xlarge")),
    ("mig-device-indices", split(HALVES, devices=[{"indices": [0]}]), FIRST_WHOLE),
    ("mig-device-indices", split(HALVES, devices=[{"indices": [2]}], gpusPerNode=2), FIRST_WHOLE),
    ("mig-device-indices", layouts(a=[entry(HALVES)] * 2) | pool(layout="a"), GOOD | pool(layout="halves")),
    (
        "mig-device-indices",
        layouts(a=[entry(HALVES, devices=[0])]) | pool(layout="a", gpusPerNode=2),
        layouts(a=[entry(HALVES, devices=[0, 1])]) | pool(layout="a", gpusPerNode=2),
    ),
    ("mig-strategy-mismatch", split(UNEVEN) | {"mig": {"strategy": "single"}}, split(UNEVEN)),
    ("mig-strategy-mismatch", FIRST_WHOLE | {"mig": {"strategy": "single"}}, FIRST_WHOLE),
    ("mig-strategy-mismatch", split(HALVES) | {"mig": {"strategy": "none"}}, split(HALVES)),
    ("mig-strategy-mismatch", pool(layout="all-balanced"), pool(layout="all-3g.20gb")),
    ("mig-strategy-mismatch", pool(layout="all-enabled"), pool(layout="all-disabled")),
    ("mig-layouts-not-applied", {"migManager": GOOD["migManager"] | {"enabled": False}}, GOOD),
    ("mig-layouts-not-applied", GOOD | {"gfd": {"enabled": False}}, {"gfd": {"enabled": False}}),
    ("mig-needs-reboot", split(HALVES, shape="a2-highgpu-1g"), split(HALVES, shape="BM.GPU4.8")),
    (
        "mig-driver-strands-pods",
        FIRST_WHOLE | {"driver": {"version": "570.148.08"}},
        split(UNEVEN) | {"driver": {"version": "570.148.08"}},
    ),
    (
        "mig-manager-needs-newer-glibc",
        split(HALVES, os="rhel8.10") | HOST_DRIVER,
        split(HALVES, os="rhel8.10") | HOST_DRIVER | {"version": "v25.3.4"},
    ),
    ("coherent-memory-conflict", split({"1g.23gb": 7}, "GB200"), split({"1g.23gb": 7}, "B200")),
]
