"""Exploits: what wins with no thought, and what does too much or too little."""

from grovegym_agents.balance.kit import Kit, kit_for
from grovegym_agents.balance.lab import LOCAL, Lab
from grovegym_agents.balance.result import Finding, Result
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.trials import Match, enlist, play, tally_table

TOO_OFTEN = 0.25  # for a mindless strategy to win


def exploits(
    setup: Setup, episodes: int = 200, effort: float = 1, seed: int = 0, lab: Lab = LOCAL
) -> Result:
    """`effort` scales how long the planner searches under each restriction."""
    kit = kit_for(setup)
    parts = [mindless_play(kit, episodes, seed, lab), kit.restricted_play(lab, seed, effort)]
    result = Result.joined(f"{kit.game.title}: exploits", parts)
    result.details |= {"game": setup.name, "seed": seed}
    return result


def mindless_play(kit: Kit, episodes: int, seed: int, lab: Lab) -> Result:
    strategies = kit.mindless()
    matches = [
        Match(setup, enlist(setup, [agent])[0], episodes, seed, traced=True)
        for setup, agent in strategies.values()
    ]
    tallies = dict(zip(strategies, play(lab, matches, "Playing mindlessly"), strict=True))
    winners = {name: tally for name, tally in tallies.items() if tally.rate >= TOO_OFTEN}
    findings = [
        Finding(
            "problem",
            f"A mindless bot that {name} {tally.outcome()}{kit.mindless_remark(tally)}.",
            tally.replay(True),
        )
        for name, tally in winners.items()
    ]
    all_clear = f"No mindless strategy that was tried wins {TOO_OFTEN:.0%} of its games."
    return Result(
        "Mindless play",
        "Mindless bots follow one fixed rule, and never look at how the game is going.",
        findings or [Finding("good", all_clear)],
        [{"strategy": name} | tally.row() for name, tally in tallies.items()],
        [tally_table("Mindless play", list(tallies.values()), {"A bot that": list(tallies)})],
        details={"mindless_winners": list(winners)},
    )
