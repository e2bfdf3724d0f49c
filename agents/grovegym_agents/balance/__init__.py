"""Tools that tell a designer how a set of rules plays. Most of them take a Setup."""

from grovegym_agents.balance.edits import Cost, Edit, Editor
from grovegym_agents.balance.kit import Imitation, Kit, Span
from grovegym_agents.balance.packs import Pack, read_pack
from grovegym_agents.balance.result import Result
from grovegym_agents.balance.running.workers import Lab, open_lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.targets import read_targets
from grovegym_agents.balance.tools.check import check
from grovegym_agents.balance.tools.compare import compare
from grovegym_agents.balance.tools.exploits import exploits
from grovegym_agents.balance.tools.fit import fit
from grovegym_agents.balance.tools.fix import fix
from grovegym_agents.balance.tools.generate import generate
from grovegym_agents.balance.tools.levers import levers
from grovegym_agents.balance.tools.pack import pack
from grovegym_agents.balance.tools.report import maps, report
from grovegym_agents.balance.tools.sweep import sweep
from grovegym_agents.balance.tools.tune import tune
from grovegym_agents.registry import register_kit

__all__ = [
    "Cost",
    "Edit",
    "Editor",
    "Imitation",
    "Kit",
    "Lab",
    "Pack",
    "Result",
    "Setup",
    "Span",
    "check",
    "compare",
    "exploits",
    "fit",
    "fix",
    "generate",
    "levers",
    "maps",
    "open_lab",
    "pack",
    "read_pack",
    "read_targets",
    "register_kit",
    "report",
    "sweep",
    "tune",
]
