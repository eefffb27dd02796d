"""Score a verifier or a ranker on labelled rows."""
