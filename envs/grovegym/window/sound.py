"""Short synthesised sounds."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from grovegym.render.backend import pygame
from grovegym.render.sounds import TUNES, Note

SAMPLE_RATE = 22050
_log = logging.getLogger("grovegym")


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
