"""The saved policy that a run starts from, with `--init`."""

from pathlib import Path
from typing import Any

from grovegym.errors import InputError
from grovegym.files import read_text
from grovegym.game import Game
from grovegym_agents.catalog import agent_names
from grovegym_agents.learning.documents import MAX_JSON_BYTES, parse_json_object
from grovegym_agents.learning.layers import Recurrent
from grovegym_agents.learning.player import shipped_folder
from grovegym_agents.learning.policy import Policy, read_policy
from grovegym_agents.learning.settings import NETWORK_KEYS, PRETRAINED, RECORD, RECURRENT

WEIGHTS = ".safetensors"


def initial_policy(init: str, game: Game[Any]) -> tuple[Policy, dict[str, Any]]:
    """The policy, and the settings that build its network again."""
    if init == PRETRAINED and PRETRAINED in agent_names(type(game)):
        path, policy = shipped_folder(game)
    elif (path := Path(init)).is_dir() or (path.suffix == WEIGHTS and path.exists()):
        policy = read_policy(path)
    else:
        raise InputError(
            f"init: expected a run's folder, its last{WEIGHTS}, or the {PRETRAINED} policy of a "
            f"game that has one; got {init}"
        )
    policy.check_fit(game, Path(init))
    record = (path if path.is_dir() else path.parent) / RECORD
    if not record.exists():
        raise InputError(f"init: {record} is missing, and it says how the network was built")
    settings = parse_json_object(read_text(record, MAX_JSON_BYTES), record).get("settings")
    if not isinstance(settings, dict):
        raise InputError(f"{record}: expected a table of `settings`")
    settings.setdefault("directed", False)  # a run from before that setting
    network = {key: settings[key] for key in NETWORK_KEYS if key in settings}
    is_recurrent = isinstance(policy.description.network, Recurrent)
    return policy, ({"algorithm": RECURRENT} if is_recurrent else {}) | network
