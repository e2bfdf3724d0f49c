"""Text levels in another alphabet, which the user's words or a JSON legend translate."""

from collections import Counter
from pathlib import Path

from grovegym.errors import InputError, naming
from grovegym.files import parse_json, read_text, user_path
from grovegym.platformer.importer.board import guess_text, is_guess
from grovegym.platformer.importer.ends import finished
from grovegym.platformer.importer.raw_map import Hints, Part
from grovegym.platformer.importer.vocabulary import Meaning, Source, Vocabulary
from grovegym.platformer.importer.words import WordList
from grovegym.platformer.layout import Layout
from grovegym.platformer.pieces import Piece
from grovegym.platformer.text import LEGEND, LEVEL_TRACK, MAX_FILE_BYTES, UPRIGHT_TRACK, parse_rows
from grovegym.reading import Reading, in_words, piece_option


class _Legend(Part):
    tiles: dict[str, list[str] | str]


def read_text_with_hints(path: Path, hints: Hints, offered: str) -> tuple[Layout, Reading]:
    """`offered` has the characters that the message about an unknown one lists."""
    legend = _read_legend(user_path(hints.legend)) if hints.legend else {}
    with naming(path):
        text, reading = read_text(path, MAX_FILE_BYTES), Reading()
        counts = Counter(text) if legend or hints.pieces else Counter()
        is_foreign = bool(legend or counts.keys() & hints.pieces.keys())
        table = _translation(counts, legend, hints, reading) if is_foreign else {}
        if hints.word_list is not None:
            _list_characters(hints.word_list, text, table)
        if is_foreign:
            text = text.translate(table)
            text = _with_one(_with_one(text, Piece.START, reading), Piece.GOAL, reading)
        layout = parse_rows(text.splitlines(), offered)
        return finished(layout, reading, hints, is_ours=not is_foreign), reading


def _read_legend(path: Path) -> dict[str, str]:
    """As the Video Game Level Corpus has it: under `tiles`, a list of words for each character."""
    with naming(path):
        values = parse_json(read_text(path), "legend")
        is_bare = isinstance(values, dict) and "tiles" not in values
        tiles = _Legend.checked({"tiles": values} if is_bare else values, "legend").tiles
        for key in tiles:
            if len(key) != 1:
                raise InputError(f"{key!r:.40} is not one character")
    return {
        key: words if isinstance(words, str) else " ".join(words) for key, words in tiles.items()
    }


def _translation(
    counts: Counter[str], legend: dict[str, str], hints: Hints, reading: Reading
) -> dict[int, str]:
    words = Vocabulary({word: at for word, at in hints.pieces.items() if len(word) > 1}, True)
    table, kept = {}, []
    for character, count in counts.items():
        if character in hints.pieces:
            meaning = Meaning(hints.pieces[character], character, Source.USER)
        elif character in legend:
            unknown = Meaning(Piece.IGNORE, legend[character], Source.USUAL)
            meaning = words.meaning([legend[character]]) or unknown
        else:
            if character in LEGEND + LEGEND.swapcase() and character not in ".#":
                kept.append(character)
            continue
        if not hints.pickups and meaning.piece in (Piece.GEM, Piece.BEETLE, Piece.WASP):
            meaning = Meaning(Piece.IGNORE, meaning.label, Source.USUAL)
        table[ord(character)] = meaning.piece.info.character or "."
        if meaning.piece == Piece.IGNORE and meaning.source != Source.USER:
            reading.ignored[character] = count
            continue
        is_given = character in hints.pieces
        reading.note(character, meaning.piece, "`pieces`" if is_given else "the legend", count)
        if is_guess(meaning) and meaning.piece != Piece.SOLID:
            reading.assume(guess_text(f"{character!r} ({meaning.label})", character, meaning.piece))
    if kept:
        reading.assume(
            f"{in_words(list(map(repr, kept)))} kept the meaning that our own alphabet gives. "
            f"{piece_option(kept[0], 'PIECE')} changes that."
        )
    return table


def _list_characters(listed: WordList, text: str, table: dict[int, str]) -> None:
    """All but tracks, which are no piece. One that is unknown has no meaning yet."""
    known = {each.info.character: each for each in Piece} | {" ": Piece.AIR}
    for character, count in Counter("".join(text.splitlines())).items():
        ours = table.get(ord(character), character)
        if ours not in LEVEL_TRACK + UPRIGHT_TRACK:
            listed.add(
                "Characters", character, known.get(ours) or known.get(ours.swapcase()), count
            )


def _with_one(text: str, piece: Piece, reading: Reading) -> str:
    """Of several, such as the cells of a flagpole, the last counts."""
    if (count := text.count(mark := piece.info.character)) > 1:
        reading.assume(
            f"{count:,} cells mark the {piece}, and the lowest was taken. "
            f"`--{piece}-at X,Y` chooses another."
        )
    return text.replace(mark, ".", max(count - 1, 0))
