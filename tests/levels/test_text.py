import pytest

from grovegym import InputError
from grovegym.platformer.text import format_rows, parse_rows, read_text_level

CLEAN = ["......", "..*...", "......", ".P.b.F", "###=##"]


@pytest.fixture
def rows_of(tmp_path):
    def read(text):
        (tmp_path / "level.txt").write_bytes(text.encode())
        return format_rows(read_text_level(tmp_path / "level.txt"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff......\r\n..*...\r\n......\r\n.P.b.F\r\n###=##\r\n\r\n",
        "\n......  \n\n..*\n.\n \n.p.B.f\n###=##",
        "\n  *\n\n P b F\n###=##\n",
        "......\n..*...\n      \n.P.b.F\n###=##",
    ],
)
def test_levels_as_people_save_and_type_them(rows_of, text):
    assert rows_of(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("..\n.x\n##", "line 2, column 2: 'x' is not a tile"),
        ("P.P\n###", "line 1, column 3: a second start"),
        (" \n\n", "the level is empty"),
        ("#" * 5000, "the level is 5000 × 1 tiles"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(rows_of, text, message):
    with pytest.raises(InputError, match=f"level.txt: {message}"):
        rows_of(text)


def test_a_lifts_track_is_written_in_a_column_that_is_free():
    rows = [".....|.", ".w~~~|.", "P...MM.", "#######"]
    assert format_rows(parse_rows(rows)) == rows
