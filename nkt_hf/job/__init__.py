"""One training job, as a few public steps."""
