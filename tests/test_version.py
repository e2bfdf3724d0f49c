"""The version is the same wherever it is written."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_citation_has_the_packages_version_and_no_stored_release_has_it():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert re.findall(r"^version: (.*)", (ROOT / "CITATION.cff").read_text(), re.M) == [version]
    assert not (ROOT / "tests" / "stored" / version).exists()
