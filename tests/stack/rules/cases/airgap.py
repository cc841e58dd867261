MIRROR = {"registry": "registry.example.com"}
DIGEST = "sha256:" + "a" * 64
OTHER_DRIVER = {"gds": {"repository": "quay.io/acme", "image": "driver"}}
CERTIFICATE = {"proxy": {"caCertificate": "PEM"}}

CASES = [
    ("image-on-public-registry", {"mirror": {"sources": {"nvcr.io": "registry.example.com"}}}, {"mirror": MIRROR}),
    ("driver-needs-packages", {"mirror": MIRROR}, {"mirror": MIRROR, "proxy": {"https": "http://proxy:3128"}}),
    (
        "stock-repositories-remain",
        {"driver": {"repoConfig": {"data": {"local.repo": "[local]"}}}},
        {"driver": {"repoConfig": {"data": {"ubi.repo": "[local]"}}}},
    ),
    ("mirror-collision", {"mirror": {**MIRROR, "flat": True}, **OTHER_DRIVER}, {"mirror": MIRROR, **OTHER_DRIVER}),
    (
        "mirror-entry-unused",
        {"version": "v26.7.0", "mirror": {"digests": {"nvcr.io/nvidia/gpu-operator:v26.3.3": DIGEST}}},
        {"version": "v26.7.0", "mirror": {"digests": {"nvcr.io/nvidia/gpu-operator:v26.7.0": DIGEST}}},
    ),
    ("proxy-certificate-unused", {**CERTIFICATE, "driver": {"certConfig": {"name": "mine"}}}, CERTIFICATE),
]
