from fractions import Fraction
from math import comb

import pytest

from runs.evals.reports.rates import Rate, chance, compare, percent


# The worked examples of Newcombe (1998), Statistics in Medicine 17:857, for the score method.
@pytest.mark.parametrize(
    ("passed", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_intervals_match_published_wilson_values(passed, total, low, high):
    assert Rate(passed, total).interval == pytest.approx((low, high), abs=5e-5)


def test_an_interval_reaches_the_ends_exactly():
    for total in range(1, 60):
        assert Rate(0, total).interval[0] == 0
        assert Rate(total, total).interval[1] == 1


def test_no_runs_say_nothing():
    assert Rate(0, 0).share is None
    assert Rate(0, 0).interval == (0, 1)
    assert compare(Rate(0, 0), Rate(50, 50)) == "too_few"


def test_chance_matches_the_lady_tasting_tea():
    assert chance(Rate(3, 4), Rate(1, 4)) == pytest.approx(34 / 70)


@pytest.mark.parametrize(("first", "second"), [(5, 5), (3, 12), (12, 7)])
def test_chance_agrees_with_counting_in_whole_numbers(first, second):
    for one in range(first + 1):
        for other in range(second + 1):
            ways = [comb(first, k) * comb(second, one + other - k) for k in range(one + other + 1)]
            exact = Fraction(sum(way for way in ways if way <= ways[one]), sum(ways))
            assert chance(Rate(one, first), Rate(other, second)) == pytest.approx(float(exact))


@pytest.mark.parametrize(
    ("rate", "baseline", "expected"),
    [
        (Rate(3, 3), Rate(0, 3), "too_few"),
        (Rate(4, 4), Rate(0, 4), "better"),
        (Rate(0, 4), Rate(4, 4), "worse"),
        (Rate(8, 10), Rate(6, 10), "too_few"),
        (Rate(80, 100), Rate(60, 100), "better"),
        (Rate(9, 10), Rate(30, 100), "better"),
        (Rate(2500, 5000), Rate(2500, 5000), "too_few"),
    ],
)
def test_a_difference_is_called_only_when_chance_is_unlikely(rate, baseline, expected):
    assert compare(rate, baseline) == expected


def test_a_percentage_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 0.001, 0.7, 0.999, 1)] == ["0%", "<1%", "70%", ">99%", "100%"]
