"""Players that search ahead on copies of the game."""
