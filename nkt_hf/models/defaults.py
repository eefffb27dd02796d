"""The models that are used when none is named. docs/results.md has the measurements behind them."""

BACKBONE = "google/flan-t5-small"
NLI = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# The adapter in this package. No Hub id has a colon, so no library can mistake the name for one.
VERIFIER = "nkt_hf:verifier"
CLASSIFIER = "FacebookAI/roberta-base"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
RANKER = CROSS_ENCODER
