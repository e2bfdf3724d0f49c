"""Leaf Leap Quest: generated levels of many rooms, with every piece."""
