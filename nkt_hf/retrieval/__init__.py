"""The first stage of ranking: passages from documents, and an index that finds the likely ones for a claim."""
