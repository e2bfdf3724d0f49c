"""Every flag that takes a range reads it the same way."""

import pytest

from grovegym.errors import InputError, split_range
from grovegym_cli.commands.train import _parse_seeds
from grovegym_cli.lab_options import parse_range


@pytest.mark.parametrize("text", ["2:4", "2..4", "2-4", "2 - 4", "2–4", " 2 : 4 ", "[2:4]"])
def test_every_spelling_of_a_range(text):
    assert parse_range("--move", f"gravity={text}") == ("gravity", [2, 4])
    assert _parse_seeds(f"0 1,{text}, 9", 0) == [0, 1, 2, 3, 4, 9]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("(2, 4)", ["2", "4"]),
        ("-5--1", ["-5", "-1"]),
        ("-5..-1", ["-5", "-1"]),
        ("1e-3-2e-3", ["1e-3", "2e-3"]),
        ("1, -5", ["1", "-5"]),
        ("1.3:1.5:9", ["1.3", "1.5", "9"]),
        ("7", ["7"]),
    ],
)
def test_the_parts_of_a_range(text, parts):
    assert split_range(text) == parts


@pytest.mark.parametrize("text", ["500:1,000", "1,5:2", "500-1,000", "3:", "3"])
def test_an_unclear_range_is_refused(text):
    with pytest.raises(InputError, match="LOW:HIGH"):
        parse_range("--vary", f"gravity={text}", most_parts=3)
