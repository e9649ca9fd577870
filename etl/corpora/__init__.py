"""Public corpora, read as they are published. Each module has `read`, which gives a `Source`."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from teamdb.errors import TeamdbError, nearest
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Source

_MODULES = {"ami": "ami", "gap": "gap", "mm-or": "mmor"}


def read_corpus(name: str, path: Path, reading: Reading) -> Source:
    if name not in _MODULES:
        raise TeamdbError(f"There is no corpus named {name}. {nearest(name, _MODULES)}")
    if not path.is_dir():
        raise TeamdbError(f"--corpus reads a folder, and {path} is a file.")
    read: Callable[[Path, Reading], Source] = import_module(f"{__name__}.{_MODULES[name]}").read
    return read(path, reading)
