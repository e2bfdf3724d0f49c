"""`grovegym balance check`"""

from typing import TYPE_CHECKING

from grovegym_cli.game_options import Assignments
from grovegym_cli.lab_options import OtherRules, OtherSeed, TargetsFile, in_lab, targets_of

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
    from grovegym_agents.balance import check

    targets = targets_of(file, rules, assignments)
    return check(targets, seed, lab)
