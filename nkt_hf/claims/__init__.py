"""Turn a text into the claims that are checked. No verifier is needed for that."""
