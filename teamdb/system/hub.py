"""Pretrained models, from Hugging Face or a folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from teamdb.errors import TeamdbError
from teamdb.system.extras import require

log = logging.getLogger(__name__)


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def loading(model: str, extra: str) -> Iterator[ModuleType]:
    """Gives the `transformers` library, and turns a failure to fetch or read the model into a message."""
    transformers = require("transformers", extra)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    log.info("Loading %s. The first use downloads it.", model)
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise TeamdbError(
            f"The model {model} could not be loaded: {str(error).strip().splitlines()[0]}\n"
            "Check its name and the network. A folder that holds the model works too."
        ) from None
