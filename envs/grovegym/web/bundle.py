"""The games of one page, with each module and block of memory stored once."""

import base64
import gzip
import json
from typing import Any

from grovegym.env import GameEnv
from grovegym.render.drawing import drawing_of
from grovegym.replay import replay_header
from grovegym.web.module import Calls, fields_of, module_of


class Bundle:
    """`bundle.js` reads what `packed` writes."""

    def __init__(self) -> None:
        self._games: list[dict[str, Any]] = []
        self._blocks: dict[bytes, int] = {}

    def add(self, env: GameEnv, calls: Calls | None = None, **extra: Any) -> int:
        """Adds the env's level and rules, and returns their index. `extra` is any JSON."""
        game = env.game
        info = {
            "module": self._block(module_of(game, calls)),
            "fields": self._block(_json(fields_of(game.kernels.world))),
            "shared": self._block(game.shared.tobytes()),
            "stepConfig": self._block(env.batch.step_config.tobytes()),
            "actionNames": self._block(_json(game.action_names)),
            "stateBytes": game.state_bytes,
            "title": game.title,
            "refusals": game.refusals,
            "harmCauses": game.harm_causes,
            "goalCauses": game.goal_causes,
            "frameSkip": game.frame_skip,
            "ticksPerSecond": game.ticks_per_second,
            "size": drawing_of(game).size,
            "stepBudget": int(game.step_budget),
            "replay": replay_header(game, game.spec.portable()),
            "extra": extra,
        }
        if info not in self._games:
            self._games.append(info)
        return self._games.index(info)

    def packed(self, data: Any) -> str:
        """Base64 of the gzip of a line of JSON and then the blocks, so no name can be markup."""
        index = {"data": data, "games": self._games, "sizes": [*map(len, self._blocks)]}
        whole = b"".join([_json(index), b"\n", *self._blocks])
        return base64.b64encode(gzip.compress(whole, 6, mtime=0)).decode()

    def _block(self, content: bytes) -> int:
        return self._blocks.setdefault(content, len(self._blocks))


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
