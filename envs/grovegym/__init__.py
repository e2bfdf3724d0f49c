"""Three tutorial games as Gymnasium environments."""
