"""The rules and pictures of the pieces that the tutorial's game lacks."""
