"""Every model that a user can name. `learner` says what one has to do."""

from collections.abc import Callable

from teamdb.errors import TeamdbError, nearest
from teamdb.learn.data.recipe import DEFAULT, Recipe
from teamdb.learn.models.forest import Forest
from teamdb.learn.models.learner import Learner
from teamdb.learn.models.linear import Linear
from teamdb.learn.models.neural import Neural
from teamdb.learn.networks.catalogue import NETWORKS

MODELS: dict[str, Callable[[Recipe], Learner]] = {
    "linear": Linear,
    "rf": Forest,
    **dict.fromkeys(NETWORKS, Neural),
}
_OTHER_NAMES = {"forest": "rf", "random-forest": "rf", "default": DEFAULT}


def model_name(typed: str) -> str:
    name = _OTHER_NAMES.get(typed.lower(), typed.lower())
    if name not in MODELS:
        raise TeamdbError(f"There is no model named {typed}. {nearest(typed, MODELS)}")
    return name


def learner_for(recipe: Recipe) -> Learner:
    return MODELS[recipe.model](recipe)
