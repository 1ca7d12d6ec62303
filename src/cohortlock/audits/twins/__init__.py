"""Compiled twins of some steps, for the thousands of small fits in a permutation test.

A library's overhead on a few dozen rows is many times the work. Development and locks never use a twin. A test
uses it for the real labels too, so it is valid even where the two differ.
"""

from dataclasses import replace

from cohortlock.audits.twins.boosting import LightGbmTwin
from cohortlock.audits.twins.elastic_net import ElasticNetTwin
from cohortlock.audits.twins.forest import RandomForestTwin
from cohortlock.audits.twins.rotated import Rotated
from cohortlock.core.added import Summed
from cohortlock.core.classifiers.average import Average
from cohortlock.core.classifiers.base import Classifier
from cohortlock.core.classifiers.ridge import Ridge
from cohortlock.core.recipe import Recipe
from cohortlock.core.selection.scores import Scores

TWINS = {twin.__bases__[0]: twin for twin in (LightGbmTwin, ElasticNetTwin, RandomForestTwin)}


def with_twins(recipe: Recipe) -> Recipe:
    on_features = not isinstance(recipe.selection, Scores)
    if type(recipe.classifier) is Ridge and on_features and issubclass(recipe.views, Summed):
        return replace(recipe, selection=Rotated(recipe.selection))
    return replace(recipe, classifier=twin_of(recipe.classifier))


def twin_of(classifier: Classifier) -> Classifier:
    """Itself, if it has none."""
    if isinstance(classifier, Average):
        return Average(tuple(replace(each, classifier=twin_of(each.classifier)) for each in classifier.members))
    return TWINS[type(classifier)](**vars(classifier)) if type(classifier) in TWINS else classifier
