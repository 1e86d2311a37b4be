"""`read_table` reads a frame as it reads the same table from a file."""

import datetime as dt

import numpy as np
import pytest

from knn import InputError, read_table

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

ROW_COUNT = 30
SIZES = ["small", "medium", "large"]


@pytest.fixture(params=[pd, pl], ids=["pandas", "polars"])
def library(request):
    return request.param


def create_columns():
    rng = np.random.default_rng(0)

    def choose_values(*values):
        return [values[i] for i in rng.integers(len(values), size=ROW_COUNT)]

    return {
        "id": [2**60 + i for i in range(ROW_COUNT)],
        "weight": [None, *rng.normal(size=ROW_COUNT - 1).tolist()],
        "length": choose_values("1.5", "2.25", "3", "4.5", "?"),
        "color": choose_values("red", "Red", "green", "?", None),
        "member": choose_values(True, False),
        "joined": [dt.date(2024, 1, 1) + dt.timedelta(i) for i in range(ROW_COUNT)],
        "label": [*choose_values(0, 1)[1:], None],
    }


@pytest.mark.parametrize("options", [{}, {"fill": False, "features": ["color", "member", 2]}])
def test_frame_equals_file(library, options, tmp_path):
    columns = create_columns()
    pd.DataFrame(columns, dtype=object).to_csv(path := tmp_path / "table.csv", index=False)
    actual, expected = (
        read_table(library.DataFrame(columns), **options),
        read_table(path, **options),
    )
    assert actual.roles == expected.roles
    assert actual.left_out == expected.left_out
    assert actual.data.features == expected.data.features
    np.testing.assert_array_equal(actual.X, expected.X)
    assert actual.y.tolist() == expected.y.tolist()
    assert actual.data.row_numbers.tolist() == (expected.data.row_numbers - 1).tolist()
    assert actual.table.last_imported_row == ROW_COUNT
    for column, expected_column in zip(actual.table.columns, expected.table.columns, strict=True):
        assert column.format_cells(slice(None)) == expected_column.format_cells(slice(None))


def test_ordered_category_keeps_its_order(library):
    dtype = pl.Enum(SIZES) if library is pl else pd.CategoricalDtype(SIZES, ordered=True)
    sizes = library.Series(["large", "small", "large", "small"], dtype=dtype)
    frame = library.DataFrame({"size": sizes, "label": library.Series(SIZES[:2] * 2, dtype=dtype)})
    table = read_table(frame, features=["size"])
    assert table.data.features[0].ordered
    assert table.X[:, 0].tolist() == [3, 1, 3, 1]
    assert read_table(frame, order={"size": SIZES[::-1]}).X[:, 0].tolist() == [1, 3, 1, 3]


def test_category_of_numbers_is_unordered():
    frame = pd.DataFrame({"zip": pd.Categorical([10, 90, 20, 10]), "label": list("abab")})
    (feature,) = read_table(frame, features=["zip"]).data.features
    assert (feature.levels, feature.ordered) == (("10", "20", "90"), False)


def test_classifier_of_a_table_takes_its_frame(library):
    columns = create_columns() | {"doors": ["2", "4", "more"] * 10, "label": list("ab") * 15}
    columns["weight"][0] = 0.5
    frame = library.DataFrame(columns)
    table = read_table(frame, features=["doors", "member", "color", "weight"])
    model = table.data.classifier(k=1)
    encoded_frame = library.DataFrame(dict(zip(table.features[1:], table.X.T[1:], strict=True)))
    np.testing.assert_array_equal(model.validate_queries(frame), table.X)
    np.testing.assert_array_equal(model.validate_queries(table.X), table.X)
    row = {name: values[0] for name, values in columns.items()}
    assert model.compute_distances(row | {"doors": 2, "member": int(table.X[0, 1])})[0] == 0
    assert model.compute_distances(row | {"color": "unseen"})[0] == 1
    model = table.data.select_features([1, 2, 3]).classifier(k=1)
    np.testing.assert_array_equal(model.validate_queries(encoded_frame), table.X[:, 1:])


def test_durations_are_seconds(library):
    durations = [dt.timedelta(minutes=1), dt.timedelta(milliseconds=1500), None]
    dtype = object if library is pd else pl.Duration("ns")
    frame = library.DataFrame(
        {"time": library.Series(durations, dtype=dtype), "label": list("aba")}
    )
    assert read_table(frame, fill=False).X.tolist() == [[60], [1.5]]


def test_meaningful_index_becomes_a_metadata_column():
    frame = pd.DataFrame({"x": [1.5, 2.5, 4.5], "label": list("aba")})
    assert len(read_table(frame.iloc[[2, 0, 1]]).table.columns) == 2
    for index in pd.Index(["Ann", "Bo", "Cy"]), pd.Index([7, 3, 5], name="patient"):
        table = read_table(frame.set_axis(index))
        assert (table.features, table.label) == (("x",), "label")
        column = table.table.columns[-1]
        assert (column.name, column.declared_role) == (index.name or "index", "metadata")
        assert column.format_cells(slice(None)) == list(map(str, index))


def test_integer_column_name_takes_precedence_over_a_position():
    table = read_table(pd.DataFrame([[1.5, "a", 7.5], [2.5, "b", 9.5]]), label=1, features=[2])
    assert (table.X.tolist(), table.y.tolist()) == ([[7.5], [9.5]], ["a", "b"])


def test_decimal_option_applies_to_text_cells(library):
    frame = library.DataFrame({"x": ["1,234", "2,500"], "label": ["a", "b"]})
    with pytest.raises(InputError, match="decimals or thousands"):
        read_table(frame)
    assert read_table(frame, decimal=",").X.tolist() == [[1.234], [2.5]]


@pytest.mark.parametrize(
    ("option", "value"),
    [("sheet", "a"), ("separator", ";"), ("header", False), ("encoding", "gbk")],
)
def test_file_option_is_rejected(library, option, value):
    with pytest.raises(InputError, match=f"The option {option} applies to files"):
        read_table(library.DataFrame(create_columns()), **{option: value})


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"x": [], "label": []}), r"has shape \(0, 2\)"),
        (pd.DataFrame({"x": [1j, 2], "label": ["a", "b"]}), "'x' has complex numbers"),
        (pl.DataFrame({"x": [[1], [2]], "label": ["a", "b"]}), "'x' has a nested value"),
        (pl.LazyFrame({"x": [1]}), "is a LazyFrame"),
    ],
)
def test_invalid_frame_is_rejected(frame, message):
    with pytest.raises(InputError, match=message):
        read_table(frame)
