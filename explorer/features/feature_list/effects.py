"""Scores the scene again with one feature switched on or off."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.state.prepared_scene import PreparedScene
from explorer.state.scene import Scene, attach_dataset
from explorer.state.scene_scores import score_scene
from knn import InputError
from knn.evaluation.evaluate import AnyScores
from knn.evaluation.score_names import ERROR_SCORES
from knn.progress import Steps

# Each feature takes a fit and a search of its own, so the size of both is limited.
MAX_FITTED_CELLS = 500_000
MAX_COMPARED_CELLS = 400_000_000
MIN_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class EffectSample:
    """The limits that apply to a large table. They are the same for any choice of features."""

    row_count: int | None
    """How many rows of the table are used at all, or None for all."""
    scored_count: int | None
    """How many of the rows that the method scores are predicted, or None for all."""

    @classmethod
    def from_scene(cls, prepared: PreparedScene) -> Self:
        table, point_split = prepared.scene.table, prepared.split.point_split
        column_count = len(table.columns)
        row_count = min(len(table), max(MIN_SAMPLE_SIZE, MAX_FITTED_CELLS // column_count))
        scored_count = max(MIN_SAMPLE_SIZE, MAX_COMPARED_CELLS // max(1, row_count * column_count))
        candidate_count = len(point_split.held_out_points) if point_split else row_count
        return cls(
            row_count if row_count < len(table) else None,
            scored_count if scored_count < candidate_count else None,
        )

    @property
    def is_partial(self) -> bool:
        return bool(self.row_count or self.scored_count)


def score_sample(scene: Scene, sample: EffectSample) -> Steps[AnyScores]:
    """Score the scene's k. Raises InputError if the scene's method cannot apply."""
    if sample.row_count:
        table_size, data = len(scene.table), scene.data
        # Drawn from the table, since the usable rows depend on the features.
        is_kept = np.zeros(table_size, dtype=bool)
        is_kept[np.random.RandomState(0).permutation(table_size)[: sample.row_count]] = True
        is_kept = is_kept[data.table_row_indices]
        if scene.evaluation.name == "last-rows":
            is_kept[-scene.evaluation.last_row_count :] = True
        scene = replace(
            scene, dataset=(yield from data.select_rows_in_steps(np.flatnonzero(is_kept)))
        )
    return (yield from score_scene(scene, [scene.parameters.k], sample.scored_count))


def compute_effect(
    scene: Scene, column: int, sample: EffectSample, scores: AnyScores
) -> Steps[float | None]:
    """Return the change from `scores` if `column` is switched, or None if that has no score.

    The change of an error is relative, since its units are those of the target.
    """
    if not (features := tuple(sorted({*scene.roles.features} ^ {column}))):
        return None
    # The default score depends on the usable rows, and both scores must be of one kind.
    scene = replace(
        scene, roles=replace(scene.roles, features=features), score_name=scores.score_name
    )
    try:
        switched_scores = yield from score_sample((yield from attach_dataset(scene)), sample)
    except InputError:
        return None
    effect = float(switched_scores.values[0] - scores.values[0])
    if scores.score_name in ERROR_SCORES and effect:
        effect = effect / float(scores.values[0]) if scores.values[0] else np.inf
    return None if np.isnan(effect) else effect
