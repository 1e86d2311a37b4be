"""Read the numbers of a second table on the scale of the training table's."""

from dataclasses import replace

import numpy as np

from knn.errors import InputError
from knn.progress import Steps
from knn.table.model import CELLS_PER_STEP, NO_STRING, Column, iter_slices


def convert_notation(column: Column, training: Column, decimal: str) -> Steps[Column]:
    """Return `column` with each cell's number as it would be in `training`.

    A cell with another unit gets no number. `decimal` is the separator of `column`'s table.
    """
    if column.notation == training.notation:
        return column
    _check_percent_scale(column, training)
    separators = column.infer_decimal_separators(decimal) or decimal
    numbers, rows = column.numbers.copy(), np.flatnonzero(column.codes != NO_STRING)
    for chunk in iter_slices(len(rows), CELLS_PER_STEP):
        texts = column.format_cells(rows[chunk])
        values = [training.notation.parse_text(text, separators) for text in texts]
        numbers[rows[chunk]] = np.array(values, np.float64)  # None becomes NaN.
        yield chunk.start / len(rows)
    return replace(column, numbers=numbers)


def _check_percent_scale(column: Column, training: Column) -> None:
    """Raise InputError if one column has 12%, and the other may have 12 for the same value."""
    is_in_new = column.notation.has_percent_sign
    percents, bare = (column, training) if is_in_new else (training, column)
    if is_in_new == training.notation.has_percent_sign or np.isnan(bare.numbers).all():
        return
    max_fraction = max(1.0, 2 * float(np.nanmax(abs(percents.numbers))))
    if np.nanmean(abs(bare.numbers)) > max_fraction or percents.notation.is_percent_unscaled:
        raise InputError(
            f"{training.name} has % signs in the {'new' if is_in_new else 'training'} table only, "
            "so 12% could match 12 or 0.12. Write it the same way in both."
        )
