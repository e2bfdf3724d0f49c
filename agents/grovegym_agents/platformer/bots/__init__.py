"""The platformers' scripted player, and their bots of graded skill."""
