"""The processes that share a run's work report their failures, and never outlive it."""

import os
import signal
import subprocess
import sys

import pytest

from grovegym_agents.learning.fast.team import CAN_FORK, Team

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="they are threads here")


class Member:
    def process(self):
        return os.getpid()

    def invert(self, number):
        return 1 / number


def make_team():
    team = Team([Member(), Member(), Member()], is_parallel=True)
    return team, team.call("process", [()] * 3)[1:]


def test_a_helpers_error_reaches_the_caller_and_the_next_call_is_answered():
    team, _ = make_team()
    with pytest.raises(ZeroDivisionError):
        team.call("invert", [(1,), (0,), (2,)])
    assert team.call("invert", [(1,), (2,), (4,)]) == [1, 0.5, 0.25]


def test_a_killed_helper_is_an_error_and_not_a_wait():
    team, helpers = make_team()
    os.kill(helpers[0], signal.SIGKILL)
    with pytest.raises(ChildProcessError, match="was killed"):
        team.call("process", [()] * 3)


def test_helpers_end_with_their_team():
    team, helpers = make_team()
    del team
    for process in helpers:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_helpers_end_when_the_caller_is_killed():
    """They hold its output open, so `run` returns only once they are gone."""
    code = (
        "import os; from grovegym_agents.learning.fast.team import Team; "
        "team = Team([[], [], []], True); os.kill(os.getpid(), 9)"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")
