"""For `make check-libraries`: each example in examples/libraries must learn, and obey the masks."""

import runpy
import sys
import time
from pathlib import Path
from statistics import fmean

import torch

from grovegym_agents import evaluate

EXAMPLES = Path(__file__).parents[1] / "examples" / "libraries"
EPISODES = 200
MARGIN = 2  # of mean return, over a player that takes any legal action


def played(policy):
    rows = evaluate(policy, "grove-guard", EPISODES)
    won, illegal = (
        fmean(r["status"] == "won" for r in rows),
        sum(r["illegal_actions"] for r in rows),
    )
    mean_return = fmean(row["return"] for row in rows)
    print(f"return {mean_return:.2f}, won {won:.0%}, {illegal} illegal actions", flush=True)
    return mean_return, illegal


def main():
    torch.set_num_threads(1)
    print("random: ", end="")
    floor, failed = played("random")[0], []
    for path in map(Path, sys.argv[1:] or sorted(EXAMPLES.glob("*.py"))):
        train, start = runpy.run_path(str(path))["train"], time.process_time()
        policy = train()
        print(f"{path.name}: {time.process_time() - start:.0f} s of CPU, ", end="")
        mean_return, illegal = played(policy)
        if illegal or mean_return < floor + MARGIN:
            failed.append(path.name)
    if failed:
        sys.exit(f"Did not learn, or broke the rules: {', '.join(failed)}")


if __name__ == "__main__":
    main()
