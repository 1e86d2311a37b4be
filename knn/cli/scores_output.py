"""Format the results of `knn evaluate`, as lines of text or as JSON."""

import json
import math
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from knn.cli.output import MAX_LISTED_CLASSES, format_accuracy, format_table_lines
from knn.evaluation.classification.scores import Scores
from knn.evaluation.evaluate import AnyScores
from knn.evaluation.regression.scores import RegressionScores
from knn.evaluation.score_names import REGRESSION_SCORE_TITLES, SCORE_TITLES, format_score
from knn.evaluation.summary import summarize_scores

MAX_DENSE_CONFUSION_CLASSES = 100


def format_scores_json(scores: AnyScores, method: str) -> str:
    deduplicated = scores.deduplicated
    report = {
        "method": method,
        **(
            {"classes": scores.classes.tolist()}
            if isinstance(scores, Scores)
            else {"task": "regression"}
        ),
        "score": scores.score_name,
        "baseline": scores.baseline,
        "baseline_value": _convert_number(scores.baseline_value),
        "best_k": scores.best_k,
        "recommended_k": scores.recommended_k,
        "corrected_value": _convert_number(scores.corrected_value),
        "repeated_rows": scores.copy_count,
        "training_is_sampled": scores.is_training_sampled,
        "notes": summarize_scores(scores),
        "results": [_describe_result(scores, i) for i in range(len(scores.ks))],
        "deduplicated": None,
    }
    if deduplicated:
        indices = range(len(deduplicated.ks))
        report["deduplicated"] = [_describe_totals(deduplicated, i) for i in indices]
    return json.dumps(report)


def _convert_number(value: float) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if math.isfinite(value) else None


def _describe_totals(scores: AnyScores, i: int) -> dict[str, Any]:
    totals: dict[str, Any] = {"k": scores.ks[i], "total": len(scores.rows)}
    if isinstance(scores, Scores):
        totals["correct"] = int(scores.correct[i])
        arrays = {"accuracy": scores.accuracy, "balanced_accuracy": scores.balanced_accuracy}
    else:
        arrays = {name: scores.get_values(name) for name in REGRESSION_SCORE_TITLES}
    arrays |= {"value": scores.values, "standard_error": scores.standard_errors}
    return totals | {name: _convert_number(values[i]) for name, values in arrays.items()}


def _describe_result(scores: AnyScores, i: int) -> dict[str, Any]:
    if isinstance(scores, RegressionScores):
        return _describe_totals(scores, i) | {"training_rmse": float(scores.training_rmse[i])}
    result = _describe_totals(scores, i) | {
        "training_accuracy": float(scores.training_accuracy[i]),
        "auc": _convert_number(scores.auc[i]),
        "precision": scores.precision[i].tolist(),
        "recall": scores.recall[i].tolist(),
        "f1": scores.f1[i].tolist(),
    }
    if len(scores.classes) > MAX_DENSE_CONFUSION_CLASSES:
        return result | {"confusion_counts": scores.confusion_counts(scores.ks[i]).tolist()}
    return result | {"confusion": scores.confusion(scores.ks[i]).tolist()}


def format_scores_lines(scores: AnyScores, method: str) -> list[str]:
    """Return a summary, a table with one row per k, and a classifier's details at one k."""
    lines = [*summarize_scores(scores), f"Scored by {method}."]
    if isinstance(scores, RegressionScores):
        return lines + _format_error_table(scores)
    # Copies or a dominant class make the most accurate k misleading.
    if not scores.copy_count and scores.score_name == "accuracy":
        best_k = scores.best_k
        lines[-1] = f"Best k = {best_k}: {format_accuracy(scores, best_k)}, by {method}."
    if scores.is_imbalanced and scores.experiment.model.class_weight is None:
        lines.append("To find more rows of the smaller classes, add --class-weight balanced.")
    lines += _format_k_table(scores)
    if (unbiased := scores.unbiased) and len(scores.classes) <= MAX_LISTED_CLASSES:
        k = scores.recommended_k or unbiased.top_k
        lines += _format_class_tables(unbiased, k, " without copies" * (unbiased is not scores))
    return lines


def _format_error_table(scores: RegressionScores) -> list[str]:
    """The last row is the baseline."""

    def format_column(score_name: str, values: Iterable[float]) -> list[str]:
        return [format_score(score_name, value) for value in values]

    name, columns = scores.score_name, {"k": [*map(str, scores.ks), "mean"]}
    for each, baseline in scores.baseline_scores.items():
        columns[SCORE_TITLES[each]] = format_column(each, [*scores.get_values(each), baseline])
    if deduplicated := scores.deduplicated:
        columns[f"{SCORE_TITLES[name]} without copies"] = format_column(name, deduplicated.values)
    title = f"training {SCORE_TITLES[name]}" + " (sampled)" * scores.is_training_sampled
    columns[title] = format_column(name, scores.training_values)
    return format_table_lines([columns, *zip_longest(*columns.values(), fillvalue="")])


def _format_percents(values: Iterable[float]) -> list[str]:
    return [f"{value:.2%}" for value in values]


def _format_k_table(scores: Scores) -> list[str]:
    columns: dict[str, list[Any]] = {
        "k": list(scores.ks),
        "correct": scores.correct.tolist(),
        "accuracy": _format_percents(scores.accuracy),
        "balanced": _format_percents(scores.balanced_accuracy),
    }
    if scores.score_name not in ("accuracy", "balanced_accuracy"):
        columns[scores.score_name] = _format_percents(scores.values)
    if deduplicated := scores.deduplicated:
        padding = [""] * (len(scores.ks) - len(deduplicated.ks))
        columns["score without copies"] = _format_percents(deduplicated.values) + padding
    title = "training accuracy" + " (sampled)" * scores.is_training_sampled
    columns[title] = _format_percents(scores.training_accuracy)
    return format_table_lines([columns, *zip(*columns.values(), strict=True)])


def _format_class_tables(scores: Scores, k: int, qualifier: str) -> list[str]:
    classes, i = scores.classes.tolist(), scores.ks.index(k)
    header = (f"actual \\ predicted at k = {k}{qualifier}", *classes)
    confusion_rows = zip(classes, *scores.confusion(k).T.tolist(), strict=True)
    columns = map(_format_percents, (scores.precision[i], scores.recall[i], scores.f1[i]))
    class_rows = zip(classes, *columns, strict=True)
    return [
        *format_table_lines([header, *confusion_rows]),
        *format_table_lines([("class", "precision", "recall", "f1"), *class_rows]),
    ]
