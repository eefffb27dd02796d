"""Add a teacher's probabilities to training rows, for distillation."""

from datasets import Dataset

from nkt_hf.data import schema
from nkt_hf.errors import DataError, OptionError
from nkt_hf.inference.predictor import Predictor

# Replaces minus infinity, which a sheet cannot hold, for a label that the teacher cannot give.
_LEAST_LOG_PROBABILITY = -30.0


def add_teacher(rows: Dataset, teacher: Predictor) -> Dataset:
    """Add `teacher`: that verifier's log-probability for each label. The trainers distil from it.

    Any kind of model can teach any other if it can refute, and the starting model can be its own teacher.
    `build_cv_corpus` leaves the column out, so add it last.

    Example:
        >>> rows = nkt_hf.add_teacher(nkt_hf.load("starter", "validation"), nkt_hf.Verifier.from_pretrained())
        >>> len(rows[0]["teacher"])
        3
    """
    if teacher.record.is_supported_or_not:
        raise OptionError("This teacher answers supported or not, so it would teach never to refute. Choose another.")
    if schema.TEACHER in rows.column_names and not schema.has_log_probabilities(rows, schema.TEACHER):
        raise DataError(f"The rows have a column '{schema.TEACHER}' of their own, which would be replaced. Rename it.")
    return schema.with_column(
        rows, schema.TEACHER, teacher.assess(rows).log_probabilities.clip(_LEAST_LOG_PROBABILITY, 0)
    )
