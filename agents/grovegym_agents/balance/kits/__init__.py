"""What the lab knows about each of our games."""
