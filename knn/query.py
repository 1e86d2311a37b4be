"""Complete a query that lacks values, for the command line and the endpoint."""

from collections.abc import Sequence
from typing import NamedTuple

from knn.dataset import Dataset, Feature
from knn.errors import InputError
from knn.formatting import format_list, quote_text
from knn.neighbors.ranking import compute_median
from knn.spelling import MISSING_CATEGORY, MISSING_VALUE_TEXTS


class Query(NamedTuple):
    """The encoded `values` of the `features` at `feature_indices` of a data set."""

    values: tuple[float, ...]
    features: tuple[Feature, ...]
    feature_indices: tuple[int, ...]
    notes: tuple[str, ...]


def complete_query(data: Dataset, values: Sequence[object]) -> Query:
    """Encode `values`, which may omit the last nominal features, and fill the missing ones."""
    indices = select_feature_indices(data, len(values))
    features, encoded, fills = [], [], []
    for j, value in zip(indices, values, strict=True):
        feature = data.features[j]
        is_missing = _is_missing(feature, value)
        if is_missing and not feature.ordered:
            feature = feature.add_missing_level()
            encoded.append(feature.encode_value(MISSING_CATEGORY))
        elif is_missing and data.fills_missing:
            encoded.append(float(compute_median(data.X[:, j])))
            fills.append(feature.describe_fill(encoded[-1]))
        else:
            encoded.append(feature.encode_value(value))
        features.append(feature)
    if all(map(_is_missing, features, values, strict=True)):
        raise InputError("Every value of the query is missing; give at least one.")
    notes = describe_absent_features(data, indices, "The query")
    if fills:
        notes.append(f"Filled in the query from the training rows: {format_list(fills)}.")
    return Query(tuple(encoded), tuple(features), indices, tuple(notes))


def describe_absent_features(data: Dataset, indices: Sequence[int], subject: str) -> list[str]:
    """Return a sentence on the features that are not among `indices`, if there are any."""
    absent_indices = sorted(set(range(len(data.features))).difference(indices))
    if not (names := [quote_text(data.features[j].name) for j in absent_indices]):
        return []
    pronoun = "it" if len(names) == 1 else "them"
    return [f"{subject} lacks {format_list(names)}, so rows are compared without {pronoun}."]


def select_feature_indices(data: Dataset, value_count: int) -> tuple[int, ...]:
    nominal_indices = [j for j, feature in enumerate(data.features) if not feature.ordered]
    ordered_count = len(data.features) - len(nominal_indices)
    if not max(1, ordered_count) <= value_count <= len(data.features):
        names = ", ".join(feature.name for feature in data.features)
        raise InputError(f"The query has {value_count} values; give {len(data.features)}: {names}.")
    absent_indices = set(nominal_indices[value_count - ordered_count :])
    return tuple(j for j in range(len(data.features)) if j not in absent_indices)


def _is_missing(feature: Feature, value: object) -> bool:
    if not isinstance(value, str):
        return value is None
    return value.strip().casefold() in MISSING_VALUE_TEXTS and feature.find_level(value) is None
