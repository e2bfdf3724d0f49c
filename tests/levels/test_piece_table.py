"""Every piece of the table works everywhere: in text, in Tiled, in features and in pictures."""

import numpy as np
import pytest

from grovegym.errors import InputError
from grovegym.games.leaf_leap.extended import observe
from grovegym.platformer import pieces
from grovegym.platformer.formats.data import level_data
from grovegym.platformer.importer.vocabulary import piece_named, usual_meaning
from grovegym.platformer.pieces import DOOR, KEY, TILE_OF, Piece, PieceInfo
from grovegym.platformer.text import LEGEND, format_rows, parse_rows
from grovegym.platformer.tiled import read_tiled_map, write_tiled_map
from grovegym.prompts import rules_prompt
from playing import started

PLACED = [piece for piece in Piece if piece not in (Piece.START, Piece.GOAL, Piece.IGNORE)]
COLUMN, ROW = 4, 2  # of the piece; the hero is at column 1


def rows_with(piece):
    return [*["." * 12] * ROW, f".P..{piece.info.character}.....F.", "#" * 12]


def playing(piece, **options):
    return started("LeafLeapQuest", level={"rows": rows_with(piece)}, **options)


def test_no_two_pieces_share_a_character_a_tile_or_a_feature():
    tiles = [*TILE_OF.values(), pieces.AIR, pieces.ABYSS, pieces.HANGING_SPIKES]
    features = [*pieces.FEATURE_OF.values(), Piece.GEM.info.feature, Piece.GOAL.info.feature]
    for values in (LEGEND.lower(), tiles, features):
        assert len(set(values)) == len(values)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"tile": DOOR + 1, "feature": 1}, "must lie between"),
        ({"tile": KEY - 1, "feature": 1}, "must lie between"),
        ({"tile": 5}, "need a feature"),
        ({"tile": 5, "feature": 0.01}, "need a feature"),
    ],
)
def test_a_row_that_would_be_a_key_a_door_or_air_is_refused(fields, reason):
    with pytest.raises(ValueError, match=reason):
        PieceInfo(">", "belts", **fields)


@pytest.mark.parametrize("piece", PLACED)
def test_a_piece_survives_text_and_tiled(piece, tmp_path):
    layout = parse_rows(rows_with(piece))
    assert format_rows(layout) == rows_with(piece)
    write_tiled_map(layout, tmp_path / "map.tmx")
    assert level_data(read_tiled_map(tmp_path / "map.tmx")) == level_data(layout)


@pytest.mark.parametrize("piece", Piece)
def test_each_of_a_pieces_words_means_that_piece(piece):
    assert piece_named(piece) == piece
    words = f"{piece.info.own} {piece.info.words} {piece.info.vague}".split()
    assert [word for word in words if usual_meaning(word).piece != piece] == []


@pytest.mark.parametrize("piece", [*TILE_OF, Piece.GEM])
def test_an_agent_sees_a_pieces_feature(piece):
    features = playing(piece).reset()[0][: observe.WINDOW_FEATURES]
    window = features.reshape(observe.COLUMNS, observe.ROWS)
    assert window[observe.SIDE + COLUMN - 1, observe.ABOVE] == piece.info.feature / 8 != 0


def test_no_two_pieces_look_alike():
    envs = [playing(piece, obs_type="pixels", render_mode="rgb_array") for piece in PLACED]
    for picture in (lambda env: env.reset()[0], lambda env: env.render()):
        assert len({np.asarray(picture(env)).tobytes() for env in envs}) == len(PLACED)


def test_the_prompt_and_the_manual_explain_every_piece():
    words = rules_prompt(playing(Piece.SPRING)).replace(",", " ").split()
    assert [piece for piece in PLACED if piece.info.character not in words] == []
    assert [piece for piece in PLACED if not piece.info.manual] == []


@pytest.mark.parametrize("piece", [at for at in PLACED if at.info.character not in ".#=/\\"])
def test_slope_runner_refuses_a_piece_by_name(piece):
    with pytest.raises(InputError, match=f"Slope Runner has no {piece.info.plural}"):
        started("SlopeRunner", level={"rows": rows_with(piece)})
