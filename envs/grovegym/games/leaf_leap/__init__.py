"""Leaf Leap: a side-scrolling platformer with gems, beetles and pits."""
