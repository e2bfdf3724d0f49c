"""What a player sees around Grove Guard's board, and how they give commands."""
