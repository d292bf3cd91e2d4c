"""Wine writes only full minidumps. This cuts one down to the other kind that holds a heap."""

import struct

_MODULE_LIST, _MEMORY_LIST, _MEMORY64_LIST = 4, 5, 9
_WITH_DATA_SECTIONS_AND_PRIVATE_MEMORY = 0x201
_SECTION_IS_WRITABLE = 1 << 31


def _writable_sections(header):
    (start,) = struct.unpack_from("<I", header, 0x3C)
    count, optional_size = struct.unpack_from("<H12xH", header, start + 6)
    for index in range(count):
        size, rva, flags = struct.unpack_from("<8xII20xI", header, start + 24 + optional_size + 40 * index)
        if flags & _SECTION_IS_WRITABLE:
            yield rva, size


def without_module_images(source, path):
    """Writes a minidump that has of each module only its data sections, in the list for partial dumps."""
    data = bytearray(source.read_bytes())
    count, directory = struct.unpack_from("<II", data, 8)
    entries = {
        struct.unpack_from("<I", data, at)[0]: at for at in range(directory, directory + 12 * count, 12)
    }

    def place_of(stream):
        return struct.unpack_from("<I", data, entries[stream] + 8)[0]

    count, offset = struct.unpack_from("<QQ", data, place_of(_MEMORY64_LIST))
    ranges = []
    for index in range(count):
        start, size = struct.unpack_from("<QQ", data, place_of(_MEMORY64_LIST) + 16 + 16 * index)
        ranges.append((start, size, offset))
        offset += size

    (count,) = struct.unpack_from("<I", data, place_of(_MODULE_LIST))
    for index in range(count):
        base, image_size = struct.unpack_from("<QI", data, place_of(_MODULE_LIST) + 4 + 108 * index)
        inside = [held for held in ranges if base <= held[0] < base + image_size]
        ranges = [held for held in ranges if held not in inside]
        for rva, section_size in _writable_sections(data[inside[0][2] : inside[0][2] + 4096]):
            for start, size, offset in inside:
                first, end = max(start, base + rva), min(start + size, base + rva + section_size)
                if first < end:
                    ranges.append((first, end - first, offset + first - start))

    stream = struct.pack("<I", len(ranges)) + b"".join(struct.pack("<QII", *held) for held in ranges)
    struct.pack_into("<III", data, entries[_MEMORY64_LIST], _MEMORY_LIST, len(stream), len(data))
    struct.pack_into("<Q", data, 24, _WITH_DATA_SECTIONS_AND_PRIVATE_MEMORY)
    path.write_bytes(data + stream)
    return path
