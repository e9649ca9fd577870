"""Vectors that are slow to compute, kept for each recording so that a reload computes only what has changed."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from teamdb.system import folders
from teamdb.system.files import replacing

Item = TypeVar("Item")


def cached(
    folder: Path,
    kind: str,
    context: object,
    items: Sequence[Item],
    compute: Callable[[list[Item]], Sequence[np.ndarray]],
) -> list[np.ndarray]:
    """A vector for each item. `context` is whatever else the vectors depend on, and both are known by their repr."""
    path = folder / f"{kind}.npz"
    keys = [hashlib.sha256(repr((context, item)).encode()).hexdigest()[:32] for item in items]
    vectors: dict[str, np.ndarray] = {}
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as stored:
        vectors = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    wanted = {key: item for key, item in zip(keys, items, strict=True) if key not in vectors}
    if wanted:
        vectors |= zip(wanted, compute(list(wanted.values())), strict=True)
        folders.private(folder.parent)
        with replacing(path) as draft:
            np.savez(draft, keys=keys, vectors=np.stack([vectors[key] for key in keys]))
    return [vectors[key] for key in keys]
