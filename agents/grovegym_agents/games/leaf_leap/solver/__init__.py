"""What the solver must know about Leaf Leap."""
