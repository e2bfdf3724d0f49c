"""Learning from a teacher: its wins to imitate, starts along them, and pay for following them."""

COMPILED_AS = "the teacher's routes"
