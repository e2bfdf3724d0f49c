"""What the two platformers share: tile levels, their files and their controls."""
