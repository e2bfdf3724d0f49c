"""What the solver must know about Leaf Leap."""

COMPILED_AS = "the solver's beetles"
