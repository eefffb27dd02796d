"""The models that are used when none is named. docs/results.md has the measurements behind them."""

BACKBONE = "google/flan-t5-small"
CLASSIFIER = "FacebookAI/roberta-base"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# The adapters in this package, and their bases. No Hub id has a colon, so no library can mistake these names for one.
VERIFIER, NLI = "nkt_hf:verifier", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
RANKER, CROSS_ENCODER = "nkt_hf:ranker", "cross-encoder/ms-marco-MiniLM-L6-v2"
