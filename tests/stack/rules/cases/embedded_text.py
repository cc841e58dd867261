"""Kubernetes' size limits, and keys given twice inside files."""

MIB, ANNOTATIONS = 1024 * 1024, 256 * 1024


def repositories(size):
    # Two bytes to a letter in the first.
    return {"driver": {"repoConfig": {"data": {"a.list": "é" * 500, "b.list": "x" * (size - 1000)}}}}


def annotated(size):
    return {"annotations": {"note": "x" * (size - len("note"))}}


def extra(kind, metadata=None, **content):
    return {
        "extraObjects": [{"apiVersion": "v1", "kind": kind, "metadata": {"name": "a", **(metadata or {})}, **content}]
    }


def plugin(text):
    return {"devicePlugin": {"config": {"data": {"any": f"version: v1\n{text}"}}}}


def layouts(*names):
    entries = "".join(f"  {name}: [{{devices: all, mig-enabled: false}}]\n" for name in names)
    pool = {"name": "split", "gpu": "H100-80GB", "sharing": {"mig": {"profiles": {"1g.10gb": 7}}}}
    return {
        "pools": [pool],
        "migManager": {"config": {"data": {"config.yaml": f"version: v1\nmig-configs:\n{entries}"}}},
    }


CASES = [
    ("data-too-large", repositories(MIB + 1), repositories(MIB)),
    ("data-too-large", extra("ConfigMap", data={"a": "eHh4" * 300_000}), extra("Secret", data={"a": "eHh4" * 300_000})),
    ("annotations-too-large", {"daemonsets": annotated(ANNOTATIONS + 1)}, {"daemonsets": annotated(ANNOTATIONS)}),
    ("annotations-too-large", extra("Service", annotated(ANNOTATIONS + 1)), extra("Service", annotated(ANNOTATIONS))),
    ("key-given-twice", plugin("flags: {migStrategy: none}\n'flags': {}"), plugin("flags: {migStrategy: none}")),
    ("key-given-twice", plugin("a: [{b: 1, b: 2}]"), plugin("a: [&one {b: 1}, {<<: *one, b: 2}]")),
    ("key-given-twice", layouts("a", "a"), layouts("a", "b")),
]
