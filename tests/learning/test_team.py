"""The processes that share a run's work report their failures, and never outlive it."""

import os
import signal
import subprocess
import sys

import pytest

from grovegym_agents.learning.fast.team import CAN_FORK, Team, shared_zeros

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="they are threads here")


class Member:
    def __init__(self):
        self.counts = shared_zeros((3,))

    def process(self):
        return os.getpid()

    def invert(self, number):
        return 1 / number

    def relay(self, own, fault=None):
        """Copies its neighbour's count, which is right only if nobody is a phase ahead."""
        for phase in range(200):
            seen = self.counts[own - 1]
            yield
            self.counts[own] = seen + 1
            if fault and phase == 3:
                fault()
            yield


def fail():
    raise KeyError("in a helper")


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def make_team():
    team = Team([Member(), Member(), Member()], is_parallel=True)
    return team, team.call("process", [()] * 3)[1:]


def test_a_helpers_error_reaches_the_caller_and_the_next_call_is_answered():
    team, _ = make_team()
    with pytest.raises(ZeroDivisionError):
        team.call("invert", [(1,), (0,), (2,)])
    assert team.call("invert", [(1,), (2,), (4,)]) == [1, 0.5, 0.25]


@pytest.mark.parametrize("is_parallel", [False, True])
def test_members_wait_for_each_other_at_each_yield(is_parallel):
    member = Member()
    Team([member] * 3, is_parallel).call("relay", [(0,), (1,), (2,)])
    assert member.counts.tolist() == [200, 200, 200]


@pytest.mark.parametrize(("fault", "error"), [(fail, KeyError), (die, ChildProcessError)])
def test_nobody_waits_at_a_yield_for_a_helper_that_has_failed(fault, error):
    team = Team([Member()] * 3, is_parallel=True)
    with pytest.raises(error):
        team.call("relay", [(0,), (1,), (2, fault)])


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


@pytest.mark.parametrize(
    "death", ["os.kill(os.getpid(), 9)", "team.call('work', [(1,), (0,), (0,)])"]
)
def test_helpers_end_when_the_caller_is_killed(death):
    """Between calls or in one. They hold its output open, so `run` returns once they are gone."""
    code = f"""
import os
from grovegym_agents.learning.fast.team import Team
class Member:
    def work(self, dies):
        yield dies and os.kill(os.getpid(), 9)
team = Team([Member()] * 3, True)
{death}
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")
