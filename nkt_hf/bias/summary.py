"""What a dataset's weights did to its worst phrases."""

import numpy as np
import pandas as pd
from datasets import Dataset

from nkt_hf.bias.lmi import lmi_table
from nkt_hf.data import schema


def worst_phrases(rows: Dataset, top_k: int, column: str = "claim") -> pd.DataFrame:
    """Return the weighted `lmi_table` of each source, since each is neutralized separately."""
    sources = schema.rows_by_source(rows).items()
    parts = {name: lmi_table(rows.select(members), top_k, column, weighted=True) for name, members in sources}
    return pd.concat(parts, names=["source"]).reset_index(level=0).reset_index(drop=True)


def weight_summary(rows: Dataset) -> dict[str, float]:
    """Return the range of alpha, and Kish's effective sample size as a share of the rows."""
    alpha = schema.alphas(rows)
    return {
        "rows": len(rows),
        "alpha_min": float(alpha.min()),
        "alpha_max": float(alpha.max()),
        "effective_size": float(np.mean(1 + alpha) ** 2 / np.mean((1 + alpha) ** 2)),
    }
