"""What the lab does alike for both platformers."""
