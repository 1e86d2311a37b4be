"""Class colors stay distinct on a washed-out projector and for dichromats."""

import pytest

from knn.plot.regions import MAX_FADE
from knn.plot.theme import DARK, LIGHT, get_class_colors, mix_colors
from tests.support.color_vision import CONDITIONS, compute_min_difference, convert_to_oklab

pytestmark = pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
PRIMARY_NAMES = "red", "green", "blue"


def get_colors(names, theme):
    return [get_class_colors(name, index, theme) for index, name in enumerate(names)]


def find_worst_difference(colors):
    return min(compute_min_difference(colors, condition) for condition in CONDITIONS)


@pytest.mark.parametrize(
    ("names", "minimum"),
    [("ab", 10), ("abc", 7), ("abcde", 5), ("abcdefghijk", 3), (PRIMARY_NAMES, 7)],
)
def test_every_pair_of_regions_is_distinct(theme, names, minimum):
    assert find_worst_difference([each.region for each in get_colors(names, theme)]) > minimum


def test_regions_are_distinct_where_a_vote_of_three_to_two_meets_the_boundary(theme):
    regions = [each.region for each in get_colors("ab", theme)]
    faded = [mix_colors(region, theme.background, 0.8 * MAX_FADE) for region in regions]
    assert find_worst_difference(faded) > 4
    for pair in zip(regions, faded, strict=True):
        assert find_worst_difference(pair) > 5


@pytest.mark.parametrize("names", ["abcdefghijk", PRIMARY_NAMES])
def test_markers_and_the_boundary_show_on_their_region(theme, names):
    for marker, region in get_colors(names, theme):
        assert find_worst_difference([marker, region, theme.background]) > 5
        assert find_worst_difference([marker, region]) > 18
        assert find_worst_difference([theme.foreground, region]) > 25


def test_no_region_is_brown(theme):
    regions = [each.region for each in get_colors("abcdefghijk", theme)]
    for lightness, a, b in convert_to_oklab(regions):
        assert lightness > 65 or not (b > 0.8 * a and a > -0.3 * b and b > 0)
