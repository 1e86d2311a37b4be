"""The sentences about an evaluation that the page, the command line and the report share.

A function returns "" if its sentence does not apply.
"""

import numpy as np

from knn.array_types import BoolArray
from knn.evaluation.classification.scores import Scores
from knn.evaluation.evaluate import AnyScores
from knn.evaluation.regression.scores import RegressionScores
from knn.evaluation.score_names import format_named_score, format_score, format_score_name
from knn.formatting import format_count, format_list, quote_text


def describe_recommendation(scores: AnyScores) -> str:
    if (unbiased := scores.unbiased) is None:
        return "No k is recommended: too few rows are left to score without the copies."
    if (k := scores.recommended_k) is None:
        return f"No k is recommended: {_explain_rejection(unbiased)}."
    value = format_named_score(scores.score_name, unbiased.values[unbiased.ks.index(k)])
    return (
        f"Recommended k = {k}: {value}{' without the copies' * (unbiased is not scores)}, against "
        f"{format_score(scores.score_name, unbiased.baseline_value)} "
        f"for always answering {scores.baseline_answer}."
    )


def _explain_rejection(scores: AnyScores) -> str:
    if scores.has_constant_target:
        noun = "class" if isinstance(scores, Scores) else "value"
        return f"the scored rows all have the same {noun}"
    # Test rows beyond the training rows all get one answer, which can still beat the mean.
    is_single_split = not scores.experiment.plan.is_cross_validation
    if is_single_split and isinstance(scores, RegressionScores) and scores.has_smaller_errors.any():
        return "the answers do not rise and fall with the actual values by more than chance"
    subject = "none beats" if len(scores.ks) > 1 else f"k = {scores.ks[0]} does not beat"
    baseline = format_named_score(scores.score_name, scores.baseline_value)
    return f"{subject} always answering {scores.baseline_answer} ({baseline}) by more than chance"


def describe_uncertainty(scores: AnyScores) -> str:
    if (unbiased := scores.unbiased) is None:
        return ""
    k = scores.recommended_k or unbiased.top_k
    values = unbiased.values[unbiased.ks.index(k)], *unbiased.get_interval(k)
    if np.isnan(values[0]):
        return ""
    value, low, high, corrected_value = (
        format_score(scores.score_name, each) for each in (*values, scores.corrected_value)
    )
    sentence = f"k = {k} scores {value} (95% interval: {low} to {high})."
    sentence = f"Without the copies, {sentence}" if unbiased is not scores else sentence
    if len(unbiased.ks) == 1:
        return sentence
    return f"{sentence} Corrected for having chosen k, expect {corrected_value}."


def describe_imbalance(scores: AnyScores) -> str:
    if not (isinstance(scores, Scores) and scores.is_imbalanced):
        return ""
    sizes = scores.experiment.model.class_sizes_
    label = quote_text(str(scores.classes[sizes.argmax()]))
    consequence = f"the score is {format_score_name(scores.score_name)}"
    if scores.score_name == "accuracy":
        consequence = "accuracy says little about the other rows"
    return f"{label} has {sizes.max() / sizes.sum():.1%} of the rows, so {consequence}."


def describe_errors(scores: RegressionScores, k: int) -> str:
    """Return the three scores at `k`, and the baseline."""
    i, names = scores.ks.index(k), scores.baseline_scores
    values = ", ".join(format_named_score(name, scores.get_values(name)[i]) for name in names)
    return f"{values}; always answering the mean has {format_named_score('rmse', scores.baseline)}."


def describe_duplicates(scores: AnyScores) -> str:
    if not scores.copy_count:
        return ""
    return (
        f"Found {format_count(scores.copy_count, 'repeated row')}, more than chance explains. "
        "A copy votes for its original and flatters the score, so the recommendation leaves "
        "copies out."
    )


def describe_split_problems(scores: Scores) -> list[str]:
    """Return sentences on the classes that a split cannot train on or test."""
    plan, training_sizes = scores.experiment.plan, scores.training_class_sizes
    scored_sizes, sentences = scores.class_counts[0].actual, []

    def add_sentence(template: str, is_affected: BoolArray) -> None:
        if len(labels := scores.classes[is_affected]):
            names = format_list((quote_text(str(label)) for label in labels), len(labels))
            sentences.append(template.format(names))

    if np.count_nonzero(training_sizes) == 1:
        add_sentence("Every training row is {}, so every answer is too.", training_sizes > 0)
    elif plan.test_X is None:  # The notes on a test file name its unknown labels.
        is_untrained = (training_sizes == 0) & (scored_sizes > 0)
        add_sentence("No training row is {}, so those rows count as wrong.", is_untrained)
    if plan.is_sampled is None:
        add_sentence("No scored row is {}.", (scored_sizes == 0) & (training_sizes > 0))
    if len(plan.splits) > 1:
        is_rare = (training_sizes > 0) & (training_sizes < len(plan.splits))
        add_sentence("There are fewer rows of {} than folds, so some folds test none.", is_rare)
    return sentences


def summarize_scores(scores: AnyScores) -> list[str]:
    """Return every sentence that applies, starting with the recommendation."""
    describers = describe_recommendation, describe_uncertainty, describe_imbalance
    sentences = [describe(scores) for describe in (*describers, describe_duplicates)]
    sentences += describe_split_problems(scores) if isinstance(scores, Scores) else []
    return list(filter(None, sentences))
