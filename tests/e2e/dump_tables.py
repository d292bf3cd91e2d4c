"""Reads the tables of a .dump as docs/dump-format.md describes them, without gcdump."""

from __future__ import annotations

import ctypes
import itertools
import struct
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_BLOCK = 262_144
_DELTAS = 2
_ZSTD = ctypes.CDLL("libzstd.so.1")
_ZSTD.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t]
_TEXTS = {"name", "file", "allocator"}
_LISTS = {"frames"}


class DumpTables:
    def __init__(self, path: Path) -> None:
        self._data = data = path.read_bytes()
        self._sections: dict[str, tuple[int, int, int, list[tuple[int, ...]]]] = {}
        (place,) = struct.unpack_from("<Q", data, len(data) - 24)
        while place < len(data) - 24:
            name = data[place + 1 : place + 1 + data[place]].decode()
            place += 1 + len(name)
            width, encoding, count = struct.unpack_from("<BBQ", data, place)
            size = 20 * -(-count * width // _BLOCK)
            blocks = list(struct.iter_unpack("<QIQ", data[place + 10 : place + 10 + size]))
            self._sections[name] = (width, encoding, count, blocks)
            place += 10 + size

    def column(self, name: str) -> list[int]:
        width, encoding, count, blocks = self._sections.get(name, (1, 0, 0, []))
        values: list[int] = []
        for offset, size, _ in blocks:
            length = min(count - len(values), _BLOCK // width)
            planes = ctypes.create_string_buffer(length * width)
            _ZSTD.ZSTD_decompress(planes, len(planes), self._data[offset : offset + size], size)
            raw = planes.raw
            block = [int.from_bytes(raw[index::length], "little") for index in range(length)]
            if encoding == _DELTAS:
                block = [value % 256**width for value in itertools.accumulate(block)]
            values += block
        return values

    def table(self, name: str, *members: str) -> list[Any]:
        """Its rows, with the members named or else with all."""
        listed = [section.split(".") for section in self._sections]
        members = members or tuple(parts[1] for parts in listed if parts[0] == name and len(parts) == 2)
        columns = [self._cells(name, member) for member in members]
        return [SimpleNamespace(**dict(zip(members, row))) for row in zip(*columns)]

    def _cells(self, table: str, member: str) -> list[Any]:
        values = self.column(f"{table}.{member}")
        if member not in _TEXTS | _LISTS:
            return values
        items = iter(self.column(f"{table}.{member}.items"))
        lists = [list(itertools.islice(items, length)) for length in values]
        return [bytes(text).decode() for text in lists] if member in _TEXTS else lists
