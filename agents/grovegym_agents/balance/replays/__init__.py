"""People's replays: reading them, counting them beside the bots, and fitting a bot to them."""
