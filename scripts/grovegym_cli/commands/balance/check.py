"""`grovegym balance check`"""

from typing import TYPE_CHECKING

from grovegym_cli.game_options import Assignments
from grovegym_cli.lab_options import OtherRules, OtherSeed, TargetsFile, in_lab

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@in_lab(draws=False)
def command(
    file: TargetsFile,
    lab: "Lab",
    rules: OtherRules = None,
    assignments: Assignments = None,
    seed: OtherSeed = None,
) -> "Result":
    """Measure a game against a file of targets. The exit status is 1 on a miss."""
    from grovegym.rulebook import parse_assignment
    from grovegym_agents.balance import check, read_targets

    targets = read_targets(file, rules, list(map(parse_assignment, assignments or [])))
    return check(targets, seed, lab)
