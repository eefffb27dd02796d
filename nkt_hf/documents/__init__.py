"""Read a user's documents, and split them into passages."""
