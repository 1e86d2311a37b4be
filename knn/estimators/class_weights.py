"""The `class_weight` parameter, resolved to one multiplier for each class's votes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from knn.array_types import IntArray, LabelArray
from knn.errors import InputError
from knn.formatting import format_list
from knn.frames import convert_to_list

type ClassWeight = str | Mapping[Any, float] | None

# A weight of 0 could leave a vote without a winner, and a larger one could overflow a 1/d total.
MIN_CLASS_WEIGHT, MAX_CLASS_WEIGHT = 1e-9, 1e6


def compute_class_weights(
    class_weight: ClassWeight, classes: LabelArray, class_sizes: IntArray
) -> tuple[float, ...]:
    """Return the weight of each of `classes`, or () if every weight is 1."""
    if class_weight is None:
        return ()
    if isinstance(class_weight, Mapping):
        weights = _look_up_weights(class_weight, convert_to_list(classes))
    elif isinstance(class_weight, str) and class_weight == "balanced":
        # Each class's rows then have the same total weight. An empty class has no votes to weight.
        mean_size = class_sizes.sum() / np.count_nonzero(class_sizes)
        weights = (mean_size / np.where(class_sizes > 0, class_sizes, mean_size)).tolist()
    else:
        raise InputError(
            f"class_weight is {class_weight!r}; "
            "use None, 'balanced' or a mapping from labels to weights."
        )
    return () if set(weights) == {1} else tuple(weights)


def _look_up_weights(weight_by_label: Mapping[Any, object], labels: list[Any]) -> list[float]:
    """A label that is not in the mapping has the weight 1."""
    weights = {label: _validate_weight(label, value) for label, value in weight_by_label.items()}
    known_labels = set(labels)
    unknown_labels = [label for label in weights if label not in known_labels]
    # A mapping that covers every class has no misspelling; the rows may be a subset, as in a fold.
    if unknown_labels and not known_labels <= weights.keys():
        raise InputError(
            f"class_weight has the label {unknown_labels[0]!r}, which is not a class; "
            f"the classes are {format_list(map(repr, labels), len(labels))}."
        )
    return [weights.get(label, 1.0) for label in labels]


def _validate_weight(label: object, weight: Any) -> float:
    is_number = isinstance(weight, Real) and not isinstance(weight, bool)
    if not is_number or not MIN_CLASS_WEIGHT <= weight <= MAX_CLASS_WEIGHT:
        raise InputError(
            f"class_weight gives {label!r} the weight {weight!r}; "
            f"use a number from {MIN_CLASS_WEIGHT:g} to {MAX_CLASS_WEIGHT:g}."
        )
    return float(weight)
