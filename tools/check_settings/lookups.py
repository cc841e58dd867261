"""Follows paths through the model, and remembers which of their words were found."""

from collections import defaultdict

from .places import Place
from .values import ANY_KEY, NOTHING, Literal, Row, Table, Text, Values, as_paths, elements, only, union

ANY_STEPS: Values = frozenset({...})
"""In a path, a part whose length is not known."""


class Lookups:
    """A word is wrong if it was looked up and never found.

    Being found once is enough, because a set of possible values holds combinations that never occur.
    """

    def __init__(self) -> None:
        self.found: set[tuple[Literal, str]] = set()
        self.free: set[tuple[Literal, str]] = set()
        """Those that may be the key of a map, which takes any word."""
        self.missed: dict[tuple[Literal, str], set[Place]] = defaultdict(set)

    def path(self, start: Values, paths: Values) -> Values:
        """What is at a path, which is dotted text or a tuple."""
        ends = []
        for path in only(Row, as_paths(paths)):
            here = start
            for step in path.items:
                here = self.key(here, step)
            ends.append(here)
        return union(ends)

    def key(self, containers: Values, keys: Values) -> Values:
        """What is under one key or index."""
        if keys == ANY_STEPS:
            return NOTHING
        texts = [text for text in only(Text, keys) if text.spelling]
        words = [text for text in texts if "*" not in (text.spelling or "")]
        may_be_any = len(words) < len(texts)
        found: list[Values] = []
        for place in only(Place, containers):
            if place.kind == "map" or (place.kind == "list" and not words):
                found.append(place.items)
            if may_be_any:
                # Not into a map, where every later word would pass.
                sections = only(Place, union(place.settings.values()))
                found.append(frozenset(section for section in sections if section.kind not in ("map", "any")))
            for word in words:
                if place.kind in ("map", "any"):
                    self.free.update((piece[1], word.spelling or "") for piece in word.pieces if piece)
                else:
                    self._record(word, place, word.spelling in place.settings)
                found.append(place.settings.get(word.spelling or "", NOTHING))
        wanted = {word.spelling for word in words}
        for table in only(Table, containers):
            for own, value in table.entries:
                if may_be_any or not wanted or any(text.spelling in wanted for text in only(Text, own)):
                    found.append(value)
        return union(found)

    def store(self, targets: Values, stored: Values) -> None:
        """Checks the keys and values of what is written to a place."""
        places = frozenset(only(Place, targets))
        if not places:
            return
        self.compare(places, stored)
        for table in only(Table, stored):
            for keys, value in table.entries:
                self.store(self.key(places, keys - ANY_KEY), value)
        lists = frozenset(place for place in places if place.kind == "list")
        self.store(elements(lists), elements(stored))

    def compare(self, settings: Values, others: Values) -> None:
        """Checks text that is compared with a setting whose values are a fixed set."""
        places = only(Place, settings)
        if len(places) < len(settings) or not all(place.choices for place in places):
            return
        for place in places:
            for text in only(Text, others - ANY_KEY):
                if text.spelling:
                    self._record(text, place, text.spelling in place.choices)

    def _record(self, word: Text, place: Place, is_found: bool) -> None:
        for _, literal in filter(None, word.pieces):
            if is_found:
                self.found.add((literal, word.spelling or ""))
            else:
                self.missed[literal, word.spelling or ""].add(place)
