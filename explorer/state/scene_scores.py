"""The scores of a scene under its evaluation method."""

from collections.abc import Iterable
from typing import Any

from explorer.state.row_split import align_test_file
from explorer.state.scene import Scene
from knn.estimators.regressor import Estimator
from knn.evaluation.evaluate import AnyScores, evaluate_in_steps
from knn.evaluation.score_names import get_score_titles
from knn.progress import Steps, report_constant_progress
from knn.table.prediction import score_queries


def score_scene(
    scene: Scene,
    ks: Iterable[int],
    sample_size: int | None = None,
    model: Estimator | None = None,
    **options: Any,
) -> Steps[AnyScores]:
    """Score `ks`, each limited to `get_max_k`. Raises InputError if the method cannot apply.

    `model` is the scene's own, which saves a fit unless it lacks held-out rows. `Scores.rows` index
    `scene.data`, or the table of the test file. `options` go to `evaluate_in_steps`.
    """
    data, method, max_k = scene.data, scene.evaluation, get_max_k(scene)
    ks = sorted({min(k, max_k) for k in ks})
    options = {"sample_size": sample_size, "score": get_chosen_score(scene)} | options
    if model is None or model.n_samples_fit_ != len(data):
        fitting = data.fit_model_in_steps(**scene.get_model_arguments())
        model = yield from report_constant_progress(fitting, 0)
    if method.name != "test-file":
        return (yield from evaluate_in_steps(model, ks, **method.get_arguments(), **options))
    queries = yield from report_constant_progress(align_test_file(scene), 0)
    restriction = data.restrict_model(model, queries.feature_indices)
    model = yield from report_constant_progress(restriction, 0)
    scores = yield from score_queries(model, ks, queries, **options)
    assert scores
    return scores


def get_chosen_score(scene: Scene) -> str | None:
    """Return None for the default score, which also replaces a choice made for the other task."""
    return scene.score_name if scene.score_name in get_score_titles(scene.is_regression) else None


def get_max_k(scene: Scene) -> int:
    return scene.evaluation.get_max_k(len(scene.data))
