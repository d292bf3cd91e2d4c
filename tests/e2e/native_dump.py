"""What a dump records of native memory, by name."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from dump_tables import DumpTables
from harness import gcdump

_AREAS = ("regions reserve bookkeeping used free unread code loader stacks files other unexplained").split()
_FACTS = {"areas": 13, "residency": 14, "malloc": 15, "samples": 16}
_REACHES = ("object", "library", "nothing")


class NativeDump:
    def __init__(self, path: Path) -> None:
        if path.suffix != ".dump":
            gcdump("convert", path, "-o", path := path.with_suffix(".dump"))
        gcdump("verify", path)
        self._tables = tables = DumpTables(path)
        facts = tables.column("provenance.facts")[0]
        self.facts = {name for name, bit in _FACTS.items() if facts >> bit & 1}
        self.resident = tables.column("process.resident_bytes")[0]
        self.areas = Counter({_AREAS[row.area]: row.bytes for row in tables.table("areas")})
        (self.malloc,) = tables.table("malloc")
        self.lost = Counter({row.size: row.count for row in tables.table("lost_chunks")})

    def owners(self) -> Counter[str]:
        """Native bytes by the type of their owner."""
        types, owned = self._types_of_objects(), Counter[str]()
        for row in self._tables.table("native_owners"):
            owned[types[row.object]] += row.bytes
        return owned

    def samples(self) -> list:
        """Each has `places`, such as "Leaks.cs:12", and the names of its `reach` and its `owner`'s type."""
        frames, types = self._tables.table("frames", "file", "line"), self._types_of_objects()
        samples = self._tables.table("malloc_samples")
        for sample in samples:
            sample.places = [
                f"{Path(frames[index].file).name}:{frames[index].line}" for index in sample.frames
            ]
            sample.reach = _REACHES[sample.reach]
            sample.owner = types[sample.owner] if sample.reach == "object" else None
        return samples

    def _types_of_objects(self) -> list[str]:
        names = [row.name for row in self._tables.table("types", "name")]
        return [names[index] for index in self._tables.column("objects.type")]
