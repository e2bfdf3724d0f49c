"""`grovegym list`"""

from grovegym import registry
from grovegym_cli.output import AsJson, print_json, print_table


def command(as_json: AsJson = False) -> None:
    """List the games with their presets, levels and agents."""
    from grovegym_agents.catalog import agent_names

    games = [
        {
            "name": entry.name,
            "id": entry.env_id,
            "presets": entry.load().rulebook.presets.names(),
            "levels": entry.load().level_names(),
            "agents": agent_names(entry.load()),
        }
        for entry in registry.GAMES.values()
    ]
    if as_json:
        print_json({"games": games})
        return
    for game in games:
        rows = ([key, ", ".join(game[key])] for key in ("presets", "levels", "agents"))
        print_table([str(game["name"]), str(game["id"])], rows)
