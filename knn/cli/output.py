"""Format the description of a training table, as lines of text or as JSON."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from knn.cli.terminal import escape_control_characters, print_diagnostic
from knn.dataset import Dataset, Feature
from knn.estimators.explanation import Explanation, RegressionExplanation
from knn.evaluation.classification.scores import Scores
from knn.evaluation.evaluate import AnyScores
from knn.evaluation.summary import describe_errors
from knn.formatting import format_float, format_list, format_table
from knn.io.read_table import TableFile
from knn.table.model import Table

MAX_LISTED_CLASSES = 20
MAX_LISTED_SKIPPED_ROWS = 3


def print_training_summary(training: TableFile) -> None:
    """Print the label, features, excluded columns and warnings, since inference may be wrong."""
    features, row_count = format_list(training.features), len(training.data)
    label = training.label + " as a number" * training.data.is_regression
    print_diagnostic(f"Predicting {label} from {features}, with {row_count:,} rows.")
    names_by_reason = defaultdict(list)
    for name, reason in training.left_out.items():
        names_by_reason[reason].append(name)
    for reason, names in names_by_reason.items():
        print_diagnostic(f"Left out as {reason}: {format_list(names)}.")
    print_diagnostic(*training.notes)


def print_skipped_rows(table: Table, reasons_by_row_index: Mapping[int, str]) -> None:
    for row_index in sorted(reasons_by_row_index)[:MAX_LISTED_SKIPPED_ROWS]:
        print_diagnostic(f"Row {table.row_numbers[row_index]}: {reasons_by_row_index[row_index]}.")


def format_inspection_json(training: TableFile, parse_options: dict[str, str]) -> str:
    dataset = training.data
    report = {
        "rows": len(dataset),
        "rows_in_file": len(training.table),
        "label": training.label,
        "task": training.task,
        "features": training.features,
        **_summarize_label(dataset),
        "left_out": training.left_out,
        "read_as": parse_options,
        "notes": training.notes,
    }
    return json.dumps(report)


def _summarize_label(data: Dataset) -> dict[str, dict[str, float]]:
    if (targets := data.targets) is None:
        return {"classes": dict(zip(data.classes, data.class_sizes.tolist(), strict=True))}
    statistics = {"min": targets.min(), "mean": targets.mean(), "max": targets.max()}
    return {"target": {name: float(value) for name, value in statistics.items()}}


def format_inspection_lines(training: TableFile, parse_options: dict[str, str]) -> list[str]:
    dataset, table, roles = training.data, training.table, training.roles
    role_texts = dict(zip(roles.features, map(_describe_feature, dataset.features), strict=True))
    role_texts[roles.label] = "label" + ", predicted as a number" * dataset.is_regression
    column_rows = [
        (j + 1, column.name, role_texts.get(j) or f"left out: {training.left_out[column.name]}")
        for j, column in enumerate(table.columns)
    ]
    flags = " ".join(f"--{option} {value}" for option, value in parse_options.items())
    return [
        f"{len(dataset):,} of {len(table):,} rows are usable. Read as with {flags}.",
        *training.notes,
        *format_table_lines([("", "column", "use"), *column_rows]),
        *(_format_target_lines if dataset.is_regression else _format_class_lines)(dataset),
    ]


def _format_target_lines(data: Dataset) -> list[str]:
    statistics = _summarize_label(data)["target"]
    values = map(format_float, statistics.values())
    return format_table_lines([("target", *statistics), (data.label, *values)])


def _format_class_lines(data: Dataset) -> list[str]:
    class_rows = list(zip(data.classes, data.class_sizes, strict=True))
    lines = format_table_lines([("class", "rows"), *class_rows[:MAX_LISTED_CLASSES]])
    if len(class_rows) > MAX_LISTED_CLASSES:
        lines.append(f"and {len(class_rows) - MAX_LISTED_CLASSES:,} more")
    return lines


def _describe_feature(feature: Feature) -> str:
    if not feature.levels:
        return "feature"
    ordering = "in the order" if feature.ordered else "unordered"
    return f"feature, {ordering}: {format_list(feature.levels)}"


def format_answer(explanation: Explanation | RegressionExplanation, training: TableFile) -> str:
    """Return the label, or the value with the digits that `knn predict` writes."""
    if isinstance(explanation, Explanation):
        return str(explanation.label)
    notation = training.table.columns[training.roles.label].notation
    return notation.format_prediction(explanation.value)


def describe_test_scores(scores: AnyScores, k: int) -> str:
    if isinstance(scores, Scores):
        return f"Right on {format_accuracy(scores, k)} of the rows that have a label."
    return f"On the rows that have a label: {describe_errors(scores, k)}"


def format_accuracy(scores: Scores, k: int) -> str:
    """Return text such as "144 of 150 (96.00%)"."""
    i = scores.ks.index(k)
    return f"{scores.correct[i]:,} of {len(scores.rows):,} ({scores.accuracy[i]:.2%})"


def format_table_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Return an empty line, then `rows` aligned. Cells are escaped first, which changes widths."""
    cells = [[escape_control_characters(str(cell)) for cell in row] for row in rows]
    return ["", *format_table(cells).split("\n")]
