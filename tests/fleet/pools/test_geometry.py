"""The MIG check counts slices. These tests search for placements instead, and share none of its numbers."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gpu_operator.fleet.gpus import GPUS, find_gpu
from pulumi_gpu_operator.fleet.shapes import SHAPES

# Memory slices and allowed starts, as `nvidia-smi mig -lgipp` lists them.
SEVEN = {
    "1g.5gb": (1, range(7)),
    "1g.10gb": (2, (0, 2, 4, 6)),
    "2g.10gb": (2, (0, 2, 4)),
    "3g.20gb": (4, (0, 4)),
    "4g.20gb": (4, (0,)),
    "7g.40gb": (8, (0,)),
    "1g.5gb+me": (1, range(7)),
}
ONE, TWO, FOUR = (1, range(4)), (2, (0, 2)), (4, (0,))
MIG_GPUS = [gpu for gpu in GPUS.values() if gpu.mig]


def placements(gpu):
    if gpu.mig.compute == 7:
        return dict(zip(gpu.mig.profiles, SEVEN.values(), strict=False))
    return {name: {"1": ONE, "2": TWO, "4": FOUR}[name[0]] for name in gpu.mig.profiles}


def placeable(table):
    """Every layout reached by putting instances on free slices, one after another."""
    found, seen = set(), set()

    def search(taken, layout):
        if (taken, layout) in seen:
            return
        seen.add((taken, layout))
        found.add(layout)
        for name, (size, starts) in table.items():
            if "+me" in name and any("+me" in other for other in layout):
                continue
            for start in starts:
                if taken.isdisjoint(run := range(start, start + size)):
                    search(taken.union(run), tuple(sorted((*layout, name))))

    search(frozenset(), ())
    return found - {()}


def counts(layout):
    return {name: layout.count(name) for name in layout}


@pytest.mark.parametrize("gpu", {gpu.mig: gpu for gpu in MIG_GPUS}.values(), ids=lambda gpu: gpu.name)
def test_the_check_agrees_with_a_search_for_placements(gpu):
    table = placements(gpu)
    # One instance more than there are slices: anything larger holds one of these.
    sizes = range(1, gpu.mig.compute + 2)
    every = (layout for size in sizes for layout in itertools.combinations_with_replacement(sorted(table), size))
    assert {layout for layout in every if gpu.mig.misfit(counts(layout)) is None} == placeable(table)


def test_there_are_77_seven_slice_layouts():
    assert len(placeable({name: place for name, place in SEVEN.items() if "+" not in name})) == 77


@pytest.mark.parametrize("name", ["A100-40GB", "A30", "RTX-PRO-6000"])
def test_every_drawing_is_a_legal_placement(name):
    table = placements(GPUS[name])
    for layout in placeable(table):
        placed = GPUS[name].mig.place(counts(layout))
        slices = [start + offset for start, profile in placed for offset in range(table[profile.name][0])]
        assert tuple(sorted(profile.name for _, profile in placed)) == layout
        assert len(set(slices)) == len(slices)
        assert all(start in table[profile.name][1] for start, profile in placed), layout


@given(st.sampled_from(MIG_GPUS), st.dictionaries(st.sampled_from(list(SEVEN)), st.integers(1, 9), min_size=1))
def test_suggestions_fit(gpu, wanted):
    nearest = gpu.mig.nearest(wanted)
    assert len(nearest) == 3 and not any(map(gpu.mig.misfit, nearest))
    assert gpu.mig.misfit(wanted) or nearest[0] == wanted


def test_another_models_profile_is_answered_with_the_one_of_its_size():
    assert GPUS["H100-80GB"].mig.nearest({"3g.20gb": 2})[0] == {"3g.40gb": 2}


@pytest.mark.parametrize(
    ("product", "name"),
    [
        ("NVIDIA-A100-SXM4-40GB", "A100-40GB"),
        ("NVIDIA-A100-80GB-PCIe-MIG-3g.40gb", "A100-80GB"),
        ("NVIDIA-H100-80GB-HBM3", "H100-80GB"),
        ("NVIDIA H100 NVL", "H100-NVL"),
        ("Tesla-T4-SHARED", "T4"),
        ("NVIDIA-GeForce-GTX-1050-Ti", "GTX-1050"),
        ("gtx1080ti", "GTX-1080"),
        ("NVIDIA-RTX-4000-SFF-Ada-Generation", "RTX-4000-ADA"),
        ("Quadro-RTX-5000", "QUADRO-RTX-5000"),
        ("NVIDIA-H20-3e", "H20-3E"),
        ("NVIDIA-A800-SXM4-40GB", "A800-SXM4-40GB"),
        ("NVIDIA-RTX-PRO-6000-Blackwell-Max-Q-Workstation-Edition", "RTX-PRO-6000-MAX-Q"),
        ("NVIDIA-L40S", "L40S"),
        ("NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", "RTX-PRO-6000"),
        *((name.lower(), name) for name in GPUS),
    ],
)
def test_gpus_are_found_by_product_name(product, name):
    assert find_gpu(product).name == name


def test_every_nvidia_shape_has_a_listed_gpu():
    assert {shape.gpu for shape in SHAPES.values() if shape.vendor == "NVIDIA"} <= set(GPUS)
