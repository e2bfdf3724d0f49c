"""Short synthesised sounds."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.render.backend import pygame

SAMPLE_RATE = 22050
_log = logging.getLogger("grovegym")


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


def synthesise(notes: Iterable[Note]) -> NDArray[np.int16]:
    noise, waves = np.random.default_rng(0), []
    for note in notes:
        count = round(note.seconds * SAMPLE_RATE)
        phase = np.cumsum(np.linspace(note.start, note.end, count)) * 2 * np.pi / SAMPLE_RATE
        tone = np.tanh(2 * np.sin(phase))  # between a sine and a square
        wave = (1 - note.hiss) * tone + note.hiss * noise.uniform(-1, 1, count)
        # It starts and ends at zero, or it would click.
        envelope = np.minimum(np.arange(count) / 60, np.linspace(1, 0, count))
        waves.append(wave * envelope * note.volume)
    return np.array(np.concatenate(waves) * 32767, np.int16)


class Speaker:
    """It opens the audio device at its first sound, and is silent if there is none."""

    def __init__(self, muted: bool) -> None:
        self.muted = muted
        self._sounds: dict[str, pygame.mixer.Sound] | None = None

    def play(self, names: Iterable[str]) -> None:
        for name in () if self.muted else names:
            if self._sounds is None:
                self._sounds = _open_device()
            if self._sounds:
                self._sounds[name].stop()
                self._sounds[name].play()

    def close(self) -> None:
        if self._sounds:
            pygame.mixer.quit()
        self._sounds = None


def _open_device() -> "dict[str, pygame.mixer.Sound]":
    try:
        pygame.mixer.init(SAMPLE_RATE, -16, 1, 512, allowedchanges=0)
    except pygame.error:
        _log.info("There is no audio device, so there is no sound.")
        return {}
    return {name: pygame.mixer.Sound(buffer=synthesise(tune).data) for name, tune in TUNES.items()}
