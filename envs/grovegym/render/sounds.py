"""The sounds that a game can make, as notes. The window and the page synthesise them."""

from typing import NamedTuple


class Note(NamedTuple):
    start: float  # Hz; it slides from here
    end: float
    seconds: float
    volume: float = 0.2
    hiss: float = 0  # the share of it that is noise


TUNES = {
    "jump": [Note(260, 620, 0.13)],
    "land": [Note(130, 70, 0.06, 0.15, hiss=0.4)],
    "gem": [Note(988, 988, 0.06, 0.12), Note(1319, 1319, 0.14, 0.12)],
    "stomp": [Note(420, 110, 0.1)],
    "hurt": [Note(240, 90, 0.28, 0.25, hiss=0.25)],
    "spring": [Note(150, 900, 0.25)],
    "key": [Note(pitch, pitch, 0.06, 0.14) for pitch in (784, 1175, 1568)],
    "door": [Note(90, 140, 0.2, 0.25, hiss=0.5), Note(392, 392, 0.1)],
    "checkpoint": [Note(523, 523, 0.09), Note(784, 784, 0.2)],
    "build": [Note(330, 330, 0.05), Note(494, 494, 0.1)],
    "refuse": [Note(150, 140, 0.08), Note(120, 110, 0.12)],
    "horn": [Note(196, 196, 0.14), Note(294, 294, 0.3)],
    "shot": [Note(900, 500, 0.035, 0.04)],
    "blast": [Note(110, 45, 0.18, 0.18, hiss=0.6)],
    "win": [*(Note(pitch, pitch, 0.1) for pitch in (523, 659, 784)), Note(1047, 1047, 0.4)],
    "lose": [*(Note(pitch, pitch, 0.18) for pitch in (392, 330, 262)), Note(196, 170, 0.5)],
}

# For kernels: a bit for each tune, in their order.
JUMP, LAND, GEM, STOMP, HURT, SPRING, KEY, DOOR, CHECKPOINT = (1 << bit for bit in range(9))
BUILD, REFUSE, HORN, SHOT, BLAST, WIN, LOSE = (1 << bit for bit in range(9, len(TUNES)))
