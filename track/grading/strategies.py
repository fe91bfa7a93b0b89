"""The samples that Hypothesis draws: shapes, layouts, and the range of the values."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import platformdirs
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from track.grading.cases import Sample, fill
from track.grading.fixed import LARGEST
from track.grading.spec import Spec
from track.grading.worker.arrays import LAYOUTS

EXAMPLES = 100


class Recipe(NamedTuple):
    shape: list[int]
    layout: str
    gradient_layout: str
    scale: float
    variant: int


# Drawing a recipe is far cheaper than drawing each element. All its numbers stay below 100: larger
# ones would be mixed with constants that Hypothesis collects from whichever modules are loaded.
_RECIPES = st.tuples(
    st.lists(st.sampled_from([1, 2, 3, 4, 5, 2, 3, 7, 0]), max_size=4),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from([1, 3, 10, 50, 1e-6, 1e3, LARGEST]),
    st.integers(0, 99),
)


def drawn_samples(spec: Spec, number: int) -> list[Sample]:
    return [_follow(spec, recipe, number) for recipe in _draw(number)]


@functools.lru_cache(maxsize=4)
def _draw(number: int) -> list[Recipe]:
    set_hypothesis_home_dir(platformdirs.user_cache_path("activation-track") / "hypothesis")
    recipes = []

    @seed(number)
    @settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(_RECIPES)
    def collect(drawn: tuple) -> None:
        recipes.append(Recipe(*drawn))

    collect()
    return recipes


def _follow(spec: Spec, recipe: Recipe, number: int) -> Sample:
    rng = np.random.default_rng([abs(number), recipe.variant, *recipe.shape])
    shape = tuple(recipe.shape)
    while not spec.accepts(shape):
        shape = (*shape[-3:], 3)
    x = rng.uniform(-recipe.scale, recipe.scale, shape)
    if recipe.variant % 4 == 1:  # zeros and ties
        x = np.round(x)
    if recipe.variant % 4 == 2 and shape:  # each row at its own level
        x = np.clip(x + rng.choice([0, 1e3, -1e3, 1e5], (*shape[:-1], 1)), -LARGEST, LARGEST)
    layouts = dict.fromkeys([*spec.arrays, "output"], recipe.layout)
    sample = fill(spec, x, rng, recipe.variant % 5)
    gradient = sample.values["grad_output"] * rng.choice([1, 0.1, 1e-3, 1, 1, 0], shape)
    layouts["grad_output"] = recipe.gradient_layout
    return replace(sample.where(grad_output=gradient), layouts=layouts)
