"""Tools that tell a designer how a set of rules plays."""
