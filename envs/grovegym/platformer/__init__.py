"""What the two platformers share: tile levels, their files and their controls."""

COMPILED_AS = "the shortest ways"
