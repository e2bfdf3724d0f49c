import pytest

from grovegym_cli.main import main


@pytest.fixture(autouse=True)
def no_display_or_audio(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data/grovegym")


@pytest.fixture
def cli(capsys):
    """Runs a command, and gives its exit status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def level(tmp_path):
    """Writes rows as a text level."""

    def write(*rows):
        path = tmp_path / "level.txt"
        path.write_text("\n".join(rows))
        return path

    return write
