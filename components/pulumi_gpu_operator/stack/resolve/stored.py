"""A configuration that an earlier update resolved and stored."""

from dataclasses import replace

from pulumi_gpu_operator.clouds.oke.resolve import addon_release
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from . import resolve


def stored_config(given: Tree, values: Tree) -> Config:
    if release := addon_release(given):
        if release.version != values["version"]:
            # The values are those of a neighbouring release, and not of the one that OKE installed.
            return resolve(given)
    else:
        # The values hold the release's own defaults, even if its file or chart is no longer at hand.
        release = replace(RELEASES.release_or_stand_in(values["version"]), borrowed_from=None)
    return Config(GpuOperatorArgs, release, given, values)
