"""Read and write a user's tables."""
