"""Leaf Leap with pieces. It is compiled apart, so that the classic game pays nothing for them."""

COMPILED_AS = "the levels' routes"
