"""What every game runs on: records, the compiler and the batch loops."""
