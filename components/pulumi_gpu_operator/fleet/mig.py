"""The geometry of MIG: which instances fit on one GPU, and where.

Source: docs.nvidia.com/datacenter/tesla/mig-user-guide, and `nvidia-smi mig -lgipp` for the placements.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

Instances: TypeAlias = dict[str, int]
"""How many of each profile one GPU is split into."""

PROFILE = r"\d{1,2}g\.\d{1,4}gb([-+][a-z][a-z0-9.]*(,[a-z][a-z0-9.]*)*)?"
COMPUTE_PREFIX = r"(\d{1,2})c\."


class Profile(NamedTuple):
    name: str
    compute: int
    """In slices, as is the memory."""
    memory: int
    max_instances: int

    @property
    def takes_media_engines(self) -> bool:
        """A GPU has only one set of them."""
        return "+me" in self.name


@dataclass(frozen=True, eq=False)
class Geometry:
    compute: int
    memory: int
    profiles: dict[str, Profile]

    def misfit(self, instances: Instances) -> str | None:
        """Why the instances cannot be created together, or None if they can."""
        counts = _gpu_instances(instances)
        if missing := [name for name in counts if name not in self.profiles]:
            return f"it has no profile {missing[0]}"
        used = [(self.profiles[name], count) for name, count in counts.items()]
        if (compute := sum(profile.compute * count for profile, count in used)) > self.compute:
            return f"that takes {compute} compute slices, and it has {self.compute}"
        if (memory := sum(profile.memory * count for profile, count in used)) > self.memory:
            return f"that takes {memory} memory slices, and it has {self.memory}"
        if sum(count for profile, count in used if profile.takes_media_engines) > 1:
            return "only one instance can have the media engines"
        return None

    def nearest(self, instances: Instances, limit: int = 3) -> list[Instances]:
        """The layouts that fit with the fewest instances added or taken away, the fullest first."""
        wanted: Counter[str] = Counter()
        for name, count in _gpu_instances(instances).items():
            wanted[self._closest_profile(name)] += count

        def distance(layout: Instances) -> tuple[int, int, int]:
            changes = sum(abs(layout.get(name, 0) - wanted[name]) for name in {*layout, *wanted})
            return changes, len(layout.keys() - wanted.keys()), -self._compute(layout)

        return sorted(self._layouts, key=distance)[:limit]

    def place(self, instances: Instances) -> list[tuple[int, Profile]]:
        """One way to lay out instances that fit. Each comes with the index of its first memory slice, lowest first."""
        wanted = [self.profiles[name] for name, count in _gpu_instances(instances).items() for _ in range(count)]
        free, placed = set(range(self.memory)), []
        for profile in sorted(wanted, key=lambda profile: (-profile.memory, -profile.compute)):
            starts = list(range(0, self.memory, profile.memory))
            if profile.memory > profile.compute:
                # The last memory slice has no compute slice, so a profile with memory to spare goes at that end.
                starts.reverse()
            for start in starts:
                slices = set(range(start, start + profile.memory))
                if slices <= free:
                    free -= slices
                    placed.append((start, profile))
                    break
        return sorted(placed, key=lambda item: item[0])

    def built_in(self, layout: str) -> Instances | None:
        """The instances that one of the MIG manager's own layouts, such as all-balanced, creates on this GPU."""
        if layout == "all-balanced":
            smallest = {profile.compute: profile.name for profile in reversed(self.profiles.values())}
            return {smallest[1]: 2, smallest[2]: 1} | ({smallest[3]: 1} if 3 in smallest else {})
        for profile in self.profiles.values():
            if layout == f"all-{label_form(profile.name)}":
                return {profile.name: profile.max_instances}
        return None

    @cached_property
    def _layouts(self) -> list[Instances]:
        """Every layout that fits."""

        def extensions(layout: Instances, names: list[str]) -> Iterator[Instances]:
            for index, name in enumerate(names):
                larger = {**layout, name: layout.get(name, 0) + 1}
                if not self.misfit(larger):
                    yield larger
                    yield from extensions(larger, names[index:])

        return list(extensions({}, list(self.profiles)))

    def _compute(self, layout: Instances) -> int:
        return sum(self.profiles[name].compute * count for name, count in layout.items())

    def _closest_profile(self, name: str) -> str:
        if name in self.profiles:
            return name
        return min(self.profiles, key=lambda own: [abs(a - b) for a, b in zip(_size(own), _size(name), strict=True)])


def seven_slices(*name_sets: str) -> Geometry:
    """A GPU such as the A100. Each set names its profiles: 1g, 1g with double memory, 2g, 3g, 4g and 7g."""
    profiles = {}
    for names in map(str.split, name_sets):
        for name, memory, most in zip(names, (1, 2, 2, 4, 4, 8), (7, 4, 3, 2, 1, 1), strict=True):
            profiles[name] = Profile(name, _size(name)[0], memory, most)
        profiles[f"{names[0]}+me"] = Profile(f"{names[0]}+me", 1, 1, 1)
    return Geometry(7, 8, profiles)


def four_slices(names: str) -> Geometry:
    """A GPU such as the A30, on which each profile has as many memory slices as compute slices."""
    profiles = {}
    for name in names.split():
        slices = _size(name)[0]
        profiles[name] = Profile(name, slices, slices, max_instances=1 if "+me" in name else 4 // slices)
    return Geometry(4, 4, profiles)


def label_form(profile: str) -> str:
    """A profile as it is spelt in labels and resource names."""
    return profile.replace("+", ".")


def in_words(instances: Instances) -> str:
    return " + ".join(f"{count} x {name}" for name, count in instances.items())


def _size(profile: str) -> tuple[int, int]:
    """Compute slices and gigabytes."""
    compute, gigabytes = re.findall(r"\d+", profile)[:2]
    return int(compute), int(gigabytes)


def _gpu_instances(instances: Instances) -> Instances:
    """Packs compute instances, such as 1c.3g.20gb, into as few GPU instances (3g.20gb) as hold them."""
    slices: Counter[str] = Counter()
    for name, count in instances.items():
        part = re.match(COMPUTE_PREFIX, name)
        whole = name[part.end() :] if part else name
        slices[whole] += count * (int(part[1]) if part else _size(whole)[0] or 1)
    return {name: _divide_up(total, _size(name)[0] or 1) for name, total in slices.items() if total}


def _divide_up(total: int, size: int) -> int:
    return (total + size - 1) // size
