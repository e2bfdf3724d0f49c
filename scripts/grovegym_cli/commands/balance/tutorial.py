"""`grovegym balance tutorial`"""

from grovegym_cli.game_options import Choice, takes_options_of
from grovegym_cli.output import AsJson, print_json, print_table


@takes_options_of("grove-guard")
def command(choice: Choice, as_json: AsJson = False) -> None:
    """Play Grove Guard's four balancing scenarios, and compare with the tutorial."""
    from grovegym_agents.balance.tutorial import PUBLISHED, play_scenarios

    results = play_scenarios(choice.seed, **choice.options)
    if as_json:
        print_json({"scenarios": [result._asdict() for result in results]})
        return
    print_table(
        ["Scenario", "Result", "Wave", "Lives", "In the tutorial"],
        ([each.name, each.status, each.wave, each.lives, PUBLISHED[each.name]] for each in results),
        title="Grove Guard, played by scripted bots",
        note="The tutorial's results are for its own rules and map." if choice.options else "",
    )
