"""Balance-test, train on and watch three tutorial games."""
