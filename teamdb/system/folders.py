"""Where teamdb keeps its own files."""

import hashlib
import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of the local database and of everything else that is derived from recordings."""
    return Path(os.environ.get("TEAMDB_HOME") or platformdirs.user_data_dir("teamdb")).expanduser().resolve()


def private(folder: Path) -> Path:
    """Make the folder if need be, and let only its owner in."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
    return folder


def cache() -> Path:
    """The folder of downloads, which all homes share."""
    return Path(os.environ.get("TEAMDB_CACHE") or platformdirs.user_cache_dir("teamdb")).expanduser().resolve()


def derived(study: str, recording: str) -> Path:
    """The folder of features that were extracted from one recording and are slow to extract again."""
    return home() / "features" / _hashed(study, recording)


def comparisons(study: str) -> Path:
    """The folder of a study's finished parts of comparisons, from which one resumes."""
    return home() / "comparisons" / _hashed(study)


def _hashed(*names: str) -> str:
    return hashlib.sha256(repr(names).encode()).hexdigest()[:24]
