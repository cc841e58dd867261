"""Usage: python fleet.py preview|up

Keeps a stack for each cluster in clusters.yaml, in the backend that you are logged in to.
"""

import sys
from pathlib import Path

import yaml

import pulumi_gpu_operator as gpu

HERE = Path(__file__).parent

if __name__ == "__main__":
    if sys.argv[1:] not in (["preview"], ["up"]):
        sys.exit(__doc__)
    waves = yaml.safe_load((HERE / "clusters.yaml").read_text())["waves"]
    # An update ends when the GPUs work, so a change that breaks one wave does not reach the next.
    result = gpu.run_in_waves("up" if sys.argv[1] == "up" else "preview", waves, HERE)
    print(result.summary())
    sys.exit(0 if result.succeeded else 1)
