"""Optional parts of teamdb."""

import os
import sys
from importlib import import_module
from types import ModuleType

from teamdb.errors import TeamdbError


def require(module: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra, with its telemetry off."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # The variable is read on import, and PyG imports the Hub's library too.
    if imported := sys.modules.get("huggingface_hub.constants"):
        vars(imported)["HF_HUB_DISABLE_TELEMETRY"] = True
    # Transformers would otherwise ask the Hub to open a pull request on any model that has no safetensors.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    os.environ["PYANNOTE_METRICS_ENABLED"] = "0"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Under `uv run`, Ray would otherwise upload the working folder, with any recordings in it, to the cluster.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or ""):
            raise
        raise TeamdbError(
            f"This needs teamdb's {extra} extra, which is not installed. In teamdb's folder, run:\n"
            f'  uv sync --inexact --extra {extra}   (or: pip install ".[{extra}]")'
        ) from None
