"""The scores that can choose k, and how each is written."""

import math

# Each maps a value of `score` to its title in a menu.
CLASSIFICATION_SCORE_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1": "Macro F1",
    "auc": "AUC",
}
REGRESSION_SCORE_TITLES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}
SCORE_TITLES = CLASSIFICATION_SCORE_TITLES | REGRESSION_SCORE_TITLES
ERROR_SCORES = "rmse", "mae"
"""These are in the units of the target, and lower is better."""


def get_score_titles(is_regression: bool) -> dict[str, str]:
    return REGRESSION_SCORE_TITLES if is_regression else CLASSIFICATION_SCORE_TITLES


def format_score_name(score_name: str) -> str:
    """Return the title of a score as it is written inside a sentence."""
    title = SCORE_TITLES[score_name]
    return title if title.isupper() else title[0].lower() + title[1:]


def format_score(score_name: str, value: float) -> str:
    if math.isnan(value):
        return "–"
    if score_name in CLASSIFICATION_SCORE_TITLES:
        return f"{value:.1%}"
    if score_name == "r2" and value > -1000:
        return f"{value:z.3f}"
    return format_measurement(value)


def format_measurement(value: float, digit_count: int = 4) -> str:
    """Round to `digit_count` significant digits, but write an integer part in full."""
    is_large = 10 ** (digit_count - 1) <= abs(value) + 0.5 < 1e12
    return f"{value:,.0f}" if is_large else f"{value:z.{digit_count}g}"


def format_named_score(score_name: str, value: float) -> str:
    """Return text such as "96.0% accuracy" or "RMSE 4.213"."""
    name, text = format_score_name(score_name), format_score(score_name, value)
    return f"{name} {text}" if score_name in REGRESSION_SCORE_TITLES else f"{text} {name}"
