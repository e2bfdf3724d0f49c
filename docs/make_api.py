"""Writes api.md from the docstrings of the public names. `make docs` runs it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "api.md"
INTRODUCTION = """# Python API

These names are public: they keep their paths, and any change to them is in the
[changelog](../CHANGELOG.md). All others may change. Rules, options, tasks and replays
also have the methods of `Settings`. This page is made from the docstrings by
`make docs`, so edit those.
"""
PUBLIC = {
    "Environments": {
        "grovegym": "InputError ReadingWarning",
        "grovegym.env": "GameEnv",
        "grovegym.vector": "GameVectorEnv",
        "grovegym.spec": "Spec",
        "grovegym.engine.snapshot": "Snapshot",
    },
    "Agents and training": {
        "grovegym_agents": "load Agent Labeller evaluate watch make_vec_env",
        "grovegym_agents.vector_agent": "VectorAgent",
        "grovegym_agents.catalog": "names_code",
        "grovegym.prompts": "rules_prompt scene_text",
        "grovegym.render.text_view": "TextView",
        "grovegym_agents.evaluation": "play_episodes summarise",
        "grovegym_agents.learning.run_folder": "Run",
        "grovegym_agents.learning.fast.ppo": "FastPPO",
        "grovegym_agents.learning.training": "train",
        "grovegym_agents.learning.torch_module": "to_torch",
    },
    "The benchmark": {
        "grovegym_agents.experiments": "Task make_task_env score_on_task train_seeds score_runs",
    },
    "The balance lab": {
        "grovegym_agents.balance": "Setup Result report maps sweep compare levers exploits "
        "fix read_targets check tune read_pack Pack pack generate fit open_lab",
        "grovegym_agents.balance.charts": "render",
        "grovegym_agents.balance.tutorial": "play_scenarios",
    },
    "Levels and replays": {
        "grovegym.platformer.text": "read_text_level parse_rows",
        "grovegym.platformer.tiled": "read_tiled_map write_tiled_map",
        "grovegym.reading": "Reading",
        "grovegym.render": "level_picture",
        "grovegym.replay": "save_replay Replay",
        "grovegym.web.viewer": "Viewer",
    },
    "Adding a game": {
        "grovegym": "register",
        "grovegym.game": "Game Options",
        "grovegym.options": "Flag",
        "grovegym.rewards": "PartNames",
        "grovegym.settings": "Settings",
        "grovegym.rulebook": "Rulebook Shelf",
        "grovegym.level_files": "level_rows export_level",
        "grovegym_agents": "register_agent register_training register_pretrained",
        "grovegym_agents.balance": "register_kit Kit Editor Edit Imitation Span",
        "grovegym_agents.contract": "GameContract Variant",
    },
    "Writing kernels": {
        "grovegym.engine.jit": "kernel inlined compiled",
        "grovegym.engine.loops": "Kernels",
        "grovegym.engine.records": "Record Array blank copy_fields",
        "grovegym.engine.world": "BaseWorld Packer",
        "grovegym.engine.episode": "count_harm count_goal pay_bonus pay_penalty pay_for_goal",
        "grovegym.engine.random": "uniform between",
    },
    "Drawing": {
        "grovegym.render": "Drawing",
        "grovegym.render.canvas": "Canvas showing",
        "grovegym.render.shapes": "rect box circle ellipse dome diamond ring line triangle ridge "
        "gradient",
        "grovegym.render.view": "View",
        "grovegym.render.hud": "Hud Label Button Screen Mark Figures HudKernels",
    },
}
# Methods of those classes that only grovegym calls, and that may change.
INTERNAL = {
    "Game": "recognised is_level_name",
    "Kit": "check_ranges",
    "Replay": "of",
    "Rulebook": "is_whole without_bases",
    "Run": "has_fixed_levels read demonstrations has_stopped_early could_be_taught",
    "Spec": "read joined flattened portable_level require_one_game",
    "Viewer": "inside",
}


def page() -> str:
    loader = griffe.GriffeLoader(
        search_paths=[ROOT / "envs", ROOT / "agents"], docstring_parser="google"
    )
    for package in ("grovegym", "grovegym_agents"):
        loader.load(package)
    parts = [INTRODUCTION]
    for title, modules in PUBLIC.items():
        parts.append(f"## {title}\n")
        for module, names in modules.items():
            for path in (f"{module}.{name}" for name in names.split()):
                parts += [f"### `{path}`\n", *_entry(loader.modules_collection[path])]
    return "\n".join(parts)


def _entry(item: Any) -> Iterator[str]:
    if not item.docstring:
        raise ValueError(f"{item.path} is public, so it needs a docstring")
    if item.is_function:
        yield f"```python\n{_signature(item)}\n```\n"
    yield from _prose(item.docstring)
    hidden = INTERNAL.get(item.name, "").split()
    for name, method in item.functions.items() if item.is_class else ():
        is_told_elsewhere = method.inherited and method.final_target.parent.name == "Settings"
        is_hidden = name in hidden or name.startswith(("_", "test_")) or is_told_elsewhere
        if method.docstring and not is_hidden:
            yield f"#### `{_signature(method)}`\n"
            yield from _prose(method.docstring)


def _signature(function: Any) -> str:
    """Without the types, which the docstrings put in words."""
    words: list[str] = []
    for each in function.parameters:
        if each.kind.name == "keyword_only" and not any(w.startswith("*") for w in words):
            words.append("*")
        if stars := {"var_positional": "*", "var_keyword": "**"}.get(each.kind.name):
            words.append(stars + each.name)
        elif each.name not in ("self", "cls"):
            words.append(each.name if each.default is None else f"{each.name}={each.default}")
    return f"{function.name}({', '.join(words)})"


def _prose(docstring: Any) -> Iterator[str]:
    for section in docstring.parse("google", returns_multiple_items=False, warnings=False):
        kind = section.kind.value
        if kind == "text":
            yield f"{section.value}\n"
        elif kind == "returns":
            yield f"Returns: {section.value[0].description}\n"
        elif kind in ("parameters", "attributes", "raises"):
            yield "".join(_list_item(kind, each) for each in section.value)
        else:
            raise ValueError(f"{docstring.parent.path}: the page cannot show a {kind} section")


def _list_item(kind: str, item: Any) -> str:
    label = f"Raises `{item.annotation}`" if kind == "raises" else f"`{item.name}`"
    return f"- {label}: {' '.join(item.description.split())}\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
