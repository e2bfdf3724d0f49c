"""`grovegym balance tutorial`"""

from typing import Annotated

import typer

from grovegym_cli.game_options import Choice, takes_options_of
from grovegym_cli.output import AsJson, print_json, print_table


@takes_options_of("grove-guard")
def command(
    choice: Choice,
    agent_name: Annotated[
        str | None,
        typer.Option(
            "--agent", help="Also play them with this agent: pretrained, planner or a run folder."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play Grove Guard's four balancing scenarios, and compare with the tutorial."""
    from grovegym_agents.balance.tutorial import PUBLISHED, play_restricted, play_scenarios

    played = play_restricted(agent_name, choice.seed, **choice.options) if agent_name else []
    scripted = play_scenarios(choice.seed, **choice.options)
    if as_json:
        report: dict[str, object] = {"scenarios": [each._asdict() for each in played or scripted]}
        if played:
            report |= {"agent": agent_name, "scripted": [each._asdict() for each in scripted]}
        print_json(report)
        return
    note = "The tutorial's results are for its own rules and map." if choice.options else ""
    if played:
        print_table(
            ["Scenario", f"The bot {agent_name}", "The scripted defence", "In the tutorial"],
            (
                [ours.name, ours.in_words(), theirs.in_words(), PUBLISHED[ours.name]]
                for ours, theirs in zip(played, scripted, strict=True)
            ),
            title="Grove Guard, with each scenario as an action mask",
            note=f"In mixed, the bot may do anything. {note}",
        )
        return
    print_table(
        ["Scenario", "Result", "Wave", "Lives", "In the tutorial"],
        (
            [each.name, each.status, each.wave, each.lives, PUBLISHED[each.name]]
            for each in scripted
        ),
        title="Grove Guard, played by scripted bots",
        note=note,
    )
