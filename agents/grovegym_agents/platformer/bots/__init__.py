"""The platformers' bots. They judge a move by trying it on a copy, and by a chart of the level."""

COMPILED_AS = "the bots"
