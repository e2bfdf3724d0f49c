#!/usr/bin/env bash
# Installs the core package as a user would, from a wheel and from a git URL, and uses it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

"${PYTHON:-python3}" -m venv core
pip() { core/bin/pip --quiet "$@"; }
grovegym() { core/bin/grovegym "$@"; }

pip wheel --no-deps "$checkout"
pip install --constraint "$checkout/constraints.txt" grovegym-*.whl
core/bin/python - <<'PYTHON'
from importlib.resources import files
from importlib.util import find_spec

assert not any(map(find_spec, ["torch", "pygame", "scipy"]))
for package in "grovegym", "grovegym_agents", "grovegym_cli":
    assert (files(package) / "py.typed").is_file()
for name in "game.js", "viewer.js", "viewer.css", "play.html":
    assert (files("grovegym.web") / name).is_file()
PYTHON

chmod -R a-w core
export XDG_CACHE_HOME=$scratch/cache
grovegym --version
grovegym balance tutorial
for game in leaf-leap slope-runner grove-guard; do
    grovegym solve "$game" --json | grep '"verdict": "solved"'
    grovegym eval "$game" --agent pretrained --episodes 20 --json | grep -E '"win_rate": (1|0\.[89])'
done
for needs in "render watch leaf-leap" "train train leaf-leap --out run" "lab balance report leaf-leap --out report.html"; do
    read -r extra command <<<"$needs"
    status=0
    # shellcheck disable=SC2086
    grovegym $command 2>error || status=$?
    [ "$status" = 2 ]
    grep "'$extra' extra" error
done

chmod -R u+w core
pip install --force-reinstall --no-deps "git+file://$checkout"
grovegym list --json | grep pretrained >/dev/null
echo "The core install works."
