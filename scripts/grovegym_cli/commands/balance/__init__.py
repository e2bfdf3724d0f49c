"""Find out how a set of rules plays."""
