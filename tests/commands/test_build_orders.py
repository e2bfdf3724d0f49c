"""A build order as an agent."""

import pytest


class TestBuildOrders:
    def play(self, grovegym, tmp_path, text, status=0):
        path = tmp_path / "ORDER.TXT"
        path.write_bytes(text.encode())
        line = "eval grove-guard --episodes 1" + " --json" * (status == 0)
        return grovegym(line, "--agent", path, status=status)

    def test_plays_as_the_scenario_that_it_spells_out(self, grovegym, tmp_path):
        commands = grovegym("balance tutorial --json")["scenarios"][0]["commands"]
        purchases = [text.upper() + " " for text in commands if text != "start"]
        for lines in commands, ["\ufeff# the mixed defence", "", *purchases]:
            assert self.play(grovegym, tmp_path, "\r\n".join(lines))["mean_lives"] == 14

    @pytest.mark.parametrize(
        ("line", "cause"), [("biuld dart 1 2", "did you mean"), ("build dart 0 1", "on the path")]
    )
    def test_a_bad_line_is_named(self, grovegym, tmp_path, line, cause):
        error = self.play(grovegym, tmp_path, f"build dart 0 0\n\n{line}\n", status=2)
        assert "ORDER.TXT: line 3" in error
        assert cause in error
