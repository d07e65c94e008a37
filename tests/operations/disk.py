"""Searches a data directory's files, including the contents of ClickHouse's compressed blocks."""

import io
import struct
from compression import zstd
from contextlib import suppress

_CHECKSUM_SIZE, _HEADER = 16, struct.Struct("<BII")
_LZ4, _ZSTD = 0x82, 0x90


def find_files_containing(directory, text):
    matches = []
    for parent, _, names in directory.walk():
        for path in (parent / name for name in names):
            # A background merge may remove a part during the search.
            with suppress(FileNotFoundError):
                if path.is_file() and (text in (data := path.read_bytes()) or text in _decompress(data)):
                    matches.append(path)
    return matches


def _decompress(data):
    blocks, offset = [], _CHECKSUM_SIZE
    while offset + _HEADER.size <= len(data):
        method, size, _ = _HEADER.unpack_from(data, offset)
        block = data[offset + _HEADER.size : offset + size]
        if size < _HEADER.size or offset + size > len(data):
            break
        if method == _ZSTD:
            blocks.append(zstd.decompress(block))
        elif method == _LZ4:
            blocks.append(_decompress_lz4(block))
        offset += size + _CHECKSUM_SIZE
    return b"".join(blocks)


def _decompress_lz4(block):
    """Each sequence of an LZ4 block has literal bytes, and then a reference to earlier output."""
    source, output = io.BytesIO(block), bytearray()

    def read_length(length):
        has_more = length == 15
        while has_more:
            [byte] = source.read(1)
            length, has_more = length + byte, byte == 255
        return length

    while token := source.read(1):
        output += source.read(read_length(token[0] >> 4))
        if distance := int.from_bytes(source.read(2), "little"):
            length, start = read_length(token[0] & 15) + 4, len(output) - distance
            output += (output[start : start + length] * (length // distance + 1))[:length]
    return output
