"""Overwriting the values that Neo4j has deleted from a stopped store.

Neo4j only marks a deleted record as free, and when it uses one again it leaves the end of the old content in place. It
never reads those bytes, and no other byte is changed here. So the store means the same after any part of this work.
The layouts are those of Neo4j's PropertyRecordFormat and DynamicRecordFormat, which are fixed for a store format.
"""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from teamdb.errors import TeamdbError

STORE_FORMAT = "record-aligned-1.1"

_PAGE_BYTES = 8192
_PAGES_AT_ONCE = 1024

# A property record has links to its neighbours, then four 8-byte blocks that hold its properties.
_LINK_BYTES, _BLOCKS = 9, 4
# A long string or array is a chain of records, each with a flag for being in use, its length, and a link.
_HEADER_BYTES, _IN_USE = 8, 0x10

_LONG, _DOUBLE, _SHORT_STRING, _SHORT_ARRAY, _POINT, _TEMPORAL = 6, 8, 11, 12, 13, 14
# By the number of a short string's encoding. One that Neo4j does not have gives a length that no record can hold.
_BITS_PER_CHARACTER = np.array([8, 4, 4, 5, 5, 5, 6, 6, 6, 7, 8, 4, 4, *[256] * 19])
# Blocks of a date, local time, local date and time, time, date and time, and duration, by their number from 1.
_TEMPORAL_BLOCKS = np.array([0, 2, 2, 2, 2, 3, 4, *[0] * 9])


def overwrite_deleted(database: Path) -> None:
    """Zero every byte of the property files in this folder that belongs to no stored value."""
    _overwrite(database / "neostore.propertystore.db", _LINK_BYTES + 8 * _BLOCKS, _used_by_properties)
    for name in ("strings", "arrays"):
        path = database / f"neostore.propertystore.db.{name}"
        with path.open("rb") as file:
            record_bytes = int.from_bytes(file.read(4), "big")
        # The first record holds only that size.
        _overwrite(path, record_bytes, _used_by_chains, reserved=1)


def _overwrite(path: Path, record_bytes: int, used: Callable[[np.ndarray], np.ndarray], reserved: int = 0) -> None:
    """`used` gives, for records [records, bytes], how many of the first bytes of each one count."""
    per_page = _PAGE_BYTES // record_bytes
    with path.open("r+b") as file:
        while content := file.read(_PAGES_AT_ONCE * _PAGE_BYTES):
            position = file.tell() - len(content)
            pages = np.frombuffer(content, np.uint8).reshape(-1, _PAGE_BYTES).copy()
            records = pages[:, : per_page * record_bytes].reshape(-1, record_bytes)
            used_bytes = used(records)
            if (used_bytes > record_bytes).any():
                raise TeamdbError(f"{path} has a record that teamdb cannot read, so deleted words may still be in it.")
            if position == 0:
                used_bytes[:reserved] = record_bytes
            records[np.arange(record_bytes) >= used_bytes[:, None]] = 0
            pages[:, : per_page * record_bytes] = records.reshape(len(pages), -1)
            if (cleared := pages.tobytes()) != content:
                file.seek(position)
                file.write(cleared)
        file.flush()
        os.fsync(file.fileno())


def _used_by_chains(records: np.ndarray) -> np.ndarray:
    length = _bits(records[:, :4].copy().view(">u4")[:, 0].astype(np.int64), 0, 24)
    return np.where(records[:, 0] & _IN_USE, _HEADER_BYTES + length, 0)


def _used_by_properties(records: np.ndarray) -> np.ndarray:
    """A record's properties end at a block of zeros, or with its last block. One with no property is free."""
    blocks = records[:, _LINK_BYTES:].copy().view(">i8").astype(np.int64)  # [records, blocks]
    used_blocks = np.zeros(len(records), np.int64)
    for position in range(_BLOCKS):
        begins_here = (used_blocks == position) & (blocks[:, position] != 0)
        used_blocks[begins_here] += blocks_of(blocks[begins_here, position])
    return np.where(used_blocks > 0, _LINK_BYTES + 8 * used_blocks, 0)


def blocks_of(first: np.ndarray) -> np.ndarray:
    """How many blocks each property takes, from its first. One that makes no sense takes more than a record has."""
    kind, variant = _bits(first, 24, 4), _bits(first, 28, 4)
    string_bits = _bits(first, 33, 6) * _BITS_PER_CHARACTER[_bits(first, 28, 5)]
    item_bits = np.where(_bits(first, 38, 6) == 0, 64, _bits(first, 38, 6))
    is_inlined_time = np.isin(variant, (1, 2)) & (_bits(first, 32, 1) == 1)
    by_kind = {
        _LONG: 2 - _bits(first, 28, 1),
        _DOUBLE: 2,
        _SHORT_STRING: (39 + string_bits + 63) // 64,
        _SHORT_ARRAY: (44 + _bits(first, 32, 6) * item_bits + 63) // 64,
        _POINT: 1 + _bits(first, 32, 4),
        _TEMPORAL: _TEMPORAL_BLOCKS[variant] - is_inlined_time,
    }
    count = np.select([kind == known for known in by_kind], list(by_kind.values()), default=1)
    return np.where((kind >= 1) & (kind <= _TEMPORAL) & (count > 0), count, _BLOCKS + 1)


def _bits(values: np.ndarray, lowest: int, count: int) -> np.ndarray:
    return (values >> lowest) & ((1 << count) - 1)
