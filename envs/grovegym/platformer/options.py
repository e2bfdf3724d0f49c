"""The options that both platformers add."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from grovegym.errors import InputError, split_range
from grovegym.options import Flag, Options
from grovegym.platformer.importer.vocabulary import piece_named
from grovegym.platformer.importer.words import MAX_WORDS
from grovegym.platformer.pieces import Piece
from grovegym.rulebook import parse_value
from grovegym.settings import Extra, Idle, Settings

MAX_DIFFICULTY = 100

Difficulty = Annotated[int, Field(ge=1, le=MAX_DIFFICULTY)]
SlopeTiles = dict[str, list[int]]


def _parse_slope_tiles(texts: list[str]) -> SlopeTiles:
    tiles: SlopeTiles = {}
    for text in texts:
        if match := re.fullmatch(r"(.+)=([\d, ]{1,999})", text):
            tiles.setdefault(match[1].strip(), []).extend(map(int, re.findall(r"\d+", match[2])))
        elif text.lower() != "none":
            raise InputError(f"--slope-tiles: expected rising=IDS or falling=IDS, got {text!r}")
    return tiles


def _unparse_slope_tiles(tiles: SlopeTiles) -> list[str]:
    return [f"{kind}={','.join(map(str, ids))}" for kind, ids in tiles.items() if ids] or ["none"]


def _parse_pieces(texts: list[str]) -> dict[str, Any]:
    pieces: dict[str, Any] = {}
    for text in texts:
        word, _, piece = text.rpartition("=")
        if isinstance(table := parse_value(text), dict):  # as in --option pieces={tooth="beetle"}
            pieces |= table
        elif word and piece:
            pieces[word] = piece
        else:
            raise InputError(f"--piece {text}: expected WORD=PIECE, as in tooth=beetle")
    return pieces


def _known_pieces(given: Any, info: ValidationInfo) -> Any:
    if not isinstance(given, Mapping):
        return given
    named = {str(key): piece_named(piece) for key, piece in given.items()}
    is_as_written = info.data.get("changes_only")  # `A,B` may then be a word of the map
    return {word: str(at) for word, at in (named if is_as_written else by_word(named)).items()}


def by_word(pieces: Mapping[str, Piece]) -> dict[str, Piece]:
    """With an entry for each word of a key such as `1,2,4`."""
    return {word: piece for key, piece in pieces.items() for word in _listed(key)}


def _listed(key: str) -> list[str]:
    """`1,2,4` stands for three tiles and `X,S,t` for three characters. A name may hold commas."""
    if re.fullmatch(r".(,.)+", key):  # a comma or a space may be one of them
        return list(key[::2])
    items = [item.strip() for item in key.split(",")]
    if all(re.fullmatch(r".|(.+:)?\d+", item) for item in items):
        return items
    return [key.strip() or key]


def _pair(given: Any) -> Any:
    return re.split(r"[,;x\s]+", given.strip("()[] ")) if isinstance(given, str) else given


Pieces = Annotated[dict[str, str], BeforeValidator(_known_pieces), Field(max_length=MAX_WORDS)]
Place = Annotated[tuple[int, int], BeforeValidator(_pair)]
Tiles = Annotated[float, Field(gt=0, le=100)]

_PIECES = Flag(
    "--piece",
    "WORD=PIECE",
    repeats=True,
    parse=_parse_pieces,
    unparse=lambda pieces: [f"{word}={piece}" for word, piece in pieces.items()],
)
_DIFFICULTY = Flag(metavar="N|LOW-HIGH", unparse=lambda ends: ["-".join(map(str, np.ravel(ends)))])
_SLOPE_TILES = Flag(
    metavar="KIND=IDS", repeats=True, parse=_parse_slope_tiles, unparse=_unparse_slope_tiles
)


class MapRules(Settings):
    """What a rules file may say about a map. The options of the same names come first."""

    changes_only: Extra[bool] = Field(
        False, description="Only those `pieces` count that differ from the reader's own guesses."
    )
    pieces: Extra[Pieces] = Field({}, description="What a map's words, tile ids or characters are.")
    start_at: Extra[Place | None] = Field(None, description="The start's cell: [column, row].")
    goal_at: Extra[Place | None] = Field(None, description="The goal's cell: [column, row].")

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        if game is None:
            return {}
        idle = {}
        for top in game.options.rules[-1:]:
            if top.source == "jump" and not top.file:
                idle = dict.fromkeys(top.values, Idle("`jump` sets it"))
        for key in MapRules.model_fields:
            if game.level is None:
                idle[key] = Idle("it is for a level from a file, and these are generated")
            elif key in ("start_at", "goal_at") and getattr(game.options, key):
                idle[key] = Idle("the option of that name comes first")
        return idle


class PlatformerOptions(Options):
    file_only: ClassVar = ("layer", "slope_tiles", "pieces", "start_at", "goal_at", "legend")
    input_only: ClassVar = (*file_only, "guess", "jump")

    difficulty: Annotated[tuple[Difficulty, Difficulty] | None, _DIFFICULTY] = Field(
        None, description="The level's number, or a range such as 1-5."
    )
    layer: Annotated[str | None, Flag(metavar="NAME")] = Field(
        None, description="The ground layer of a Tiled map or an LDtk level."
    )
    slope_tiles: Annotated[SlopeTiles | None, _SLOPE_TILES] = Field(
        None, description="An unmarked map's slopes: rising=4,5, falling=6, or none."
    )
    pieces: Annotated[Pieces | None, _PIECES] = Field(
        None, description="What a map's layer, class, name, property, tile id or character is."
    )
    start_at: Annotated[Place | None, Flag(metavar="X,Y")] = Field(
        None, description="The start's column and row in a map, from 0."
    )
    goal_at: Annotated[Place | None, Flag(metavar="X,Y")] = Field(
        None, description="The goal's column and row in a map, from 0."
    )
    legend: Annotated[str | Path | None, Flag(metavar="FILE")] = Field(
        None, description="A JSON file with the words for each character of a text level."
    )
    guess: Annotated[bool, Flag()] = Field(
        True, description="Understand the words that other games' maps use."
    )
    jump: Annotated[
        tuple[Tiles, Tiles] | None, BeforeValidator(_pair), Flag(metavar="HIGH,FAR")
    ] = Field(None, description="The hero's jump in tiles. It sets jump_speed and run_speed.")

    @field_validator("level")
    @classmethod
    def _name_or_file(cls, level: Any) -> Any:
        """Or the level itself, as a replay holds it."""
        return level if isinstance(level, Mapping) else super()._name_or_file(level)

    @field_validator("difficulty", mode="before")
    @classmethod
    def _number_is_a_range(cls, difficulty: Any) -> Any:
        if isinstance(difficulty, str):
            ends = split_range(difficulty)
            if len(ends) > 2 or not all(re.fullmatch(r"\d{1,9}", end) for end in ends):
                raise ValueError(
                    f"expected a number or a range such as 1-5, got {difficulty!r:.60}"
                )
            difficulty = (int(ends[0]), int(ends[1])) if len(ends) == 2 else int(ends[0])
        if isinstance(difficulty, int | float | np.number) and not isinstance(difficulty, bool):
            if not 1 <= difficulty <= MAX_DIFFICULTY or float(difficulty) % 1:
                raise ValueError(f"expected a whole number from 1 to {MAX_DIFFICULTY}")
            return difficulty, difficulty
        if not (difficulty is None or np.shape(difficulty) == (2,)):
            raise ValueError(f"expected a number or a (low, high) pair, got {difficulty!r:.60}")
        return difficulty

    @field_validator("difficulty")
    @classmethod
    def _low_comes_first(cls, difficulty: tuple[int, int] | None) -> tuple[int, int] | None:
        if difficulty and difficulty[0] > difficulty[1]:
            raise ValueError(f"the low end of {difficulty} is above the high end")
        return difficulty
