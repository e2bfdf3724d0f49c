"""Where the lab's tasks run, and the journal of those that have finished."""
