"""Public data files, read with no options."""

import pytest

from knn import read_table
from tests.support.real_tables import TABLES


@pytest.mark.parametrize(
    ("name", "label", "row_count", "feature_count"),
    [
        *((f"tables/{name}", *rest) for name, *rest in TABLES),
        ("published/wine.data", "column 1", 178, 13),
        ("published/optdigits.tra", "column 65", 3823, 64),
    ],
)
def test_real_file_is_read_without_options(real_data, name, label, row_count, feature_count):
    result = read_table(real_data / name)
    assert (result.label, result.X.shape) == (label, (row_count, feature_count))
    assert not result.table.invalid_rows
