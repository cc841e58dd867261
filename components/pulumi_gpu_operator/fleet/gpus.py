"""NVIDIA's data-centre, workstation and GeForce GPUs.

Sources: assets/state-mig-manager/0400_configmap.yaml in github.com/NVIDIA/gpu-operator v26.7.0 for MIG profiles and
PCI ids; developer.nvidia.com/cuda-gpus for compute capabilities; the operator's manual for confidential computing;
the README of github.com/NVIDIA/open-gpu-kernel-modules for product names and the other PCI ids.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from .mig import Geometry, four_slices, seven_slices

_CAPABILITIES = {
    "Kepler": (3, 0),
    "Maxwell": (5, 0),
    "Pascal": (6, 0),
    "Volta": (7, 0),
    "Turing": (7, 5),
    "Ampere": (8, 0),
    "Ada": (8, 9),
    "Hopper": (9, 0),
    "Blackwell": (10, 0),
}


class Gpu(NamedTuple):
    name: str
    architecture: str
    mig: Geometry | None = None
    pci_ids: str = ""
    """Device ids in hexadecimal, with spaces between. Listed only where a MIG layout may filter on them."""
    confidential: bool = False
    mig_unlisted: bool = False
    """It has MIG, but the name does not tell which profiles."""

    @property
    def compute_capability(self) -> tuple[int, int]:
        """The lowest of its architecture."""
        return _CAPABILITIES[self.architecture]

    @property
    def lacks_mig(self) -> bool:
        return self.mig is None and not self.mig_unlisted


_40GB = seven_slices("1g.5gb 1g.10gb 2g.10gb 3g.20gb 4g.20gb 7g.40gb")
_80GB = seven_slices("1g.10gb 1g.20gb 2g.20gb 3g.40gb 4g.40gb 7g.80gb")
_94GB = seven_slices("1g.12gb 1g.24gb 2g.24gb 3g.47gb 4g.47gb 7g.94gb")
_96GB = seven_slices("1g.12gb 1g.24gb 2g.24gb 3g.48gb 4g.48gb 7g.96gb")
_141GB = seven_slices("1g.18gb 1g.35gb 2g.35gb 3g.71gb 4g.71gb 7g.141gb")
_144GB = seven_slices("1g.18gb 1g.36gb 2g.36gb 3g.72gb 4g.72gb 7g.144gb")
_B200 = seven_slices("1g.23gb 1g.45gb 2g.45gb 3g.90gb 4g.90gb 7g.180gb")
# NVIDIA has published two sets of names for this one.
_GB200 = seven_slices(
    "1g.23gb 1g.47gb 2g.47gb 3g.93gb 4g.93gb 7g.186gb", "1g.24gb 1g.47gb 2g.47gb 3g.95gb 4g.95gb 7g.189gb"
)
_B300 = seven_slices("1g.34gb 1g.67gb 2g.67gb 3g.135gb 4g.135gb 7g.269gb")
_GB300 = seven_slices("1g.35gb 1g.70gb 2g.70gb 3g.139gb 4g.139gb 7g.278gb")
_A30 = four_slices("1g.6gb 2g.12gb 4g.24gb 1g.6gb+me 2g.12gb+me")
_RTX_PRO_6000 = four_slices(
    "1g.24gb 2g.48gb 4g.96gb 1g.24gb+gfx 2g.48gb+gfx 4g.96gb+gfx"
    " 1g.24gb-me 2g.48gb-me 1g.24gb+me 1g.24gb+me.all 2g.48gb+me.all"
)

_WITHOUT_MIG = {
    "Kepler": "K20 K40 K80 GTX-660 GTX-670 GTX-680 GTX-760 GTX-770 GTX-780",
    "Maxwell": "M10 M40 M60 M2000 M4000 M5000 M6000 GTX-750 GTX-950 GTX-960 GTX-970 GTX-980",
    "Pascal": (
        "P4 P40 P100 P400 P600 P620 P1000 P2000 P2200 P4000 P5000 P6000"
        " GT-1030 GTX-1050 GTX-1060 GTX-1070 GTX-1080 TITAN-XP"
    ),
    "Volta": "V100 V100S GV100 TITAN-V",
    "Turing": (
        "T4 T4G T400 T600 T1000 QUADRO-RTX-4000 QUADRO-RTX-5000 QUADRO-RTX-6000 QUADRO-RTX-8000"
        " GTX-1630 GTX-1650 GTX-1660 RTX-2060 RTX-2070 RTX-2080 TITAN-RTX"
    ),
    "Ampere": (
        "A2 A10 A10G A16 A40 RTX-A400 RTX-A1000 RTX-A2000 RTX-A4000 RTX-A4500 RTX-A5000 RTX-A5500 RTX-A6000"
        " RTX-3050 RTX-3060 RTX-3070 RTX-3080 RTX-3090"
    ),
    "Ada": (
        "L4 L20 L40 L40S RTX-2000-ADA RTX-4000-ADA RTX-4500-ADA RTX-5000-ADA RTX-6000-ADA"
        " RTX-4050 RTX-4060 RTX-4070 RTX-4080 RTX-4090"
    ),
    "Blackwell": "GB10 RTX-PRO-2000 RTX-PRO-4000 RTX-5050 RTX-5060 RTX-5070 RTX-5080 RTX-5090",
}
GPUS = {
    gpu.name: gpu
    for gpu in (
        *(Gpu(name, architecture) for architecture, names in _WITHOUT_MIG.items() for name in names.split()),
        Gpu("A30", "Ampere", _A30, "20B7"),
        Gpu("A30X", "Ampere", mig_unlisted=True),
        Gpu("A100X", "Ampere", mig_unlisted=True),
        Gpu("A100", "Ampere", mig_unlisted=True),
        Gpu("A100-40GB", "Ampere", _40GB, "20B0 20B1 20F1"),
        Gpu("A100-80GB", "Ampere", _80GB, "20B2 20B5"),
        Gpu("A800-40GB", "Ampere", _40GB, "20F6"),
        Gpu("A800-SXM4-40GB", "Ampere", _40GB, "20BD"),
        Gpu("A800-80GB", "Ampere", _80GB, "20F3 20F5"),
        Gpu("H100-80GB", "Hopper", _80GB, "2330 2331", confidential=True),
        Gpu("H100-NVL", "Hopper", _94GB, "2321", confidential=True),
        Gpu("H100-96GB", "Hopper", _96GB, "233D", confidential=True),
        Gpu("H800-80GB", "Hopper", _80GB, "2322 2324"),
        Gpu("H800-NVL", "Hopper", _94GB, "233A"),
        Gpu("H20", "Hopper", _96GB, "2329"),
        Gpu("H20-3E", "Hopper", pci_ids="232C", mig_unlisted=True),
        Gpu("H200", "Hopper", _141GB, "2335", confidential=True),
        Gpu("H200-NVL", "Hopper", _141GB, "233B", confidential=True),
        Gpu("GH200", "Hopper", mig_unlisted=True),
        Gpu("GH200-96GB", "Hopper", _96GB, "2342"),
        Gpu("GH200-144GB", "Hopper", _144GB, "2348"),
        Gpu("B200", "Blackwell", _B200, "2901", confidential=True),
        Gpu("B300", "Blackwell", _B300, "3182", confidential=True),
        Gpu("GB200", "Blackwell", _GB200, "2941"),
        Gpu("GB300", "Blackwell", _GB300, "31C2"),
        Gpu("RTX-PRO-4500", "Blackwell", mig_unlisted=True),
        Gpu("RTX-PRO-4500-SERVER", "Blackwell", mig_unlisted=True),
        Gpu("RTX-PRO-5000", "Blackwell", pci_ids="2BB3", mig_unlisted=True),
        Gpu("RTX-PRO-6000", "Blackwell", _RTX_PRO_6000, "2BB5", confidential=True),
        Gpu("RTX-PRO-6000-WORKSTATION", "Blackwell", _RTX_PRO_6000, "2BB1"),
        Gpu("RTX-PRO-6000-MAX-Q", "Blackwell", _RTX_PRO_6000, "2BB4"),
        Gpu("RTX-PRO-6000D", "Blackwell", mig_unlisted=True),
    )
}
_ALIASES = {
    "H100": "H100-80GB",
    "H100-94GB": "H100-NVL",
    "H800": "H800-80GB",
    "GH200-144G": "GH200-144GB",
    "GH200-480GB": "GH200-96GB",
}


@lru_cache(maxsize=1024)
def find_gpu(name: str) -> Gpu | None:
    """A GPU by our name in any case, or by a product name such as NVIDIA-A100-SXM4-40GB."""
    product = name.upper().partition("-MIG-")[0]
    # People also write RTX4090 and 1080Ti.
    words = set(re.split(r"[-_ ]+|(?<=[GR]TX)(?=\d)|(?<=\d)(?=TI\b)", product))
    matches = [known for known in (*GPUS, *_ALIASES) if words.issuperset(known.split("-"))]
    best = max(matches, key=lambda known: known.count("-"), default="")
    return GPUS.get(_ALIASES.get(best, best))
