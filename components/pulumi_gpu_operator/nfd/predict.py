"""The image that Node Feature Discovery runs."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image, section_image

_NFD_DAEMONS = ("master", "worker", "gc", "topologyUpdater")


def nfd_images(config: Config) -> Iterator[Image]:
    if config["nfd.enabled"] and any(config["nfd", daemon, "enable"] for daemon in _NFD_DAEMONS):
        yield section_image(config, "nfd")
