"""The geometry of MIG: which instances fit on one GPU, and where.

Source: docs.nvidia.com/datacenter/tesla/mig-user-guide, and `nvidia-smi mig -lgipp` for the placements.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

Instances: TypeAlias = dict[str, int]
"""How many of each profile one GPU is split into."""

PROFILE = r"\d{1,2}g\.\d{1,4}gb([-+][a-z][a-z0-9.]*(,[a-z][a-z0-9.]*)*)?"
COMPUTE_PREFIX = r"(\d{1,2})c\."


@dataclass(frozen=True)
class Profile:
    name: str
    compute: int
    memory: int
    most: int

    @property
    def media(self) -> bool:
        """Whether it takes the media engines, of which a GPU has one set."""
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
        if sum(count for profile, count in used if profile.media) > 1:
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
        """One way to lay out instances that fit: each with its first memory slice, in order."""
        each = [self.profiles[name] for name, count in _gpu_instances(instances).items() for _ in range(count)]
        free, placed = set(range(self.memory)), []
        for profile in sorted(each, key=lambda profile: (-profile.memory, -profile.compute)):
            starts = range(0, self.memory, profile.memory)
            # The last memory slice has no compute slice, so what has memory to spare goes at that end.
            for start in reversed(starts) if profile.memory > profile.compute else starts:
                if free.issuperset(run := range(start, start + profile.memory)):
                    free.difference_update(run)
                    placed.append((start, profile))
                    break
        return sorted(placed, key=lambda item: item[0])

    def built_in(self, layout: str) -> Instances | None:
        """What one of the MIG manager's own layouts, such as all-balanced, makes of this GPU."""
        if layout == "all-balanced":
            smallest = {profile.compute: profile.name for profile in reversed(self.profiles.values())}
            return {smallest[1]: 2, smallest[2]: 1} | ({smallest[3]: 1} if 3 in smallest else {})
        named = (profile for profile in self.profiles.values() if f"all-{label_form(profile.name)}" == layout)
        return next(({profile.name: profile.most} for profile in named), None)

    @cached_property
    def _layouts(self) -> list[Instances]:
        def grown(layout: Instances, names: list[str]) -> Iterator[Instances]:
            for index, name in enumerate(names):
                if not self.misfit(larger := {**layout, name: layout.get(name, 0) + 1}):
                    yield larger
                    yield from grown(larger, names[index:])

        return list(grown({}, list(self.profiles)))

    def _compute(self, layout: Instances) -> int:
        return sum(self.profiles[name].compute * count for name, count in layout.items())

    def _closest_profile(self, name: str) -> str:
        if name in self.profiles:
            return name
        return min(self.profiles, key=lambda own: [abs(a - b) for a, b in zip(_size(own), _size(name), strict=True)])


def seven_slices(*name_sets: str) -> Geometry:
    """Each set names the 1g, the 1g with double memory, and the 2g, 3g, 4g and 7g profiles."""
    profiles = {}
    for names in map(str.split, name_sets):
        for name, memory, most in zip(names, (1, 2, 2, 4, 4, 8), (7, 4, 3, 2, 1, 1), strict=True):
            profiles[name] = Profile(name, _size(name)[0], memory, most)
        profiles[f"{names[0]}+me"] = Profile(f"{names[0]}+me", 1, 1, 1)
    return Geometry(7, 8, profiles)


def four_slices(names: str) -> Geometry:
    sizes = {name: _size(name)[0] for name in names.split()}
    return Geometry(4, 4, {name: Profile(name, n, n, 1 if "+me" in name else 4 // n) for name, n in sizes.items()})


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
    """Compute instances, such as 1c.3g.20gb, share as few GPU instances as hold them."""
    slices: Counter[str] = Counter()
    for name, count in instances.items():
        part = re.match(COMPUTE_PREFIX, name)
        whole = name[part.end() :] if part else name
        slices[whole] += count * (int(part[1]) if part else _size(whole)[0] or 1)
    return {name: -(-total // (_size(name)[0] or 1)) for name, total in slices.items() if total}
