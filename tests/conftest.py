import json

import pytest

from grovegym_cli.main import main


@pytest.fixture
def grovegym(capsys):
    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in line else printed.out or printed.err

    return run
