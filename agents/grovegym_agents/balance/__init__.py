"""Tools that tell a designer how a set of rules plays. All but `tutorial` take a Setup."""

from grovegym_agents.balance.checking import check
from grovegym_agents.balance.comparison import compare
from grovegym_agents.balance.kit import Kit, register_kit
from grovegym_agents.balance.lab import Lab, open_lab
from grovegym_agents.balance.reporting import maps, report
from grovegym_agents.balance.restrictions import exploits
from grovegym_agents.balance.result import Result
from grovegym_agents.balance.sensitivity import levers
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.sweeps import sweep
from grovegym_agents.balance.targets import read_targets
from grovegym_agents.balance.tuning import tune

__all__ = [
    "Kit",
    "Lab",
    "Result",
    "Setup",
    "check",
    "compare",
    "exploits",
    "levers",
    "maps",
    "open_lab",
    "read_targets",
    "register_kit",
    "report",
    "sweep",
    "tune",
]
