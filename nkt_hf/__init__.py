"""Fact verification that holds up outside its training data.

The public names are imported on first use, so `import nkt_hf` loads neither torch nor datasets.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# A wheel holds `dataset_scripts/`, `metrics/` and `examples/` inside the package; a checkout holds them beside it.
if not Path(__file__).with_name("dataset_scripts").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

_MODULES = {
    "AuditReport": "reports.audit",
    "Citation": "inference.verdicts",
    "EvidenceRanker": "inference.ranker",
    "Hit": "inference.ranker",
    "ModelRecord": "models.record",
    "NktError": "errors",
    "PassageIndex": "retrieval.index",
    "SentenceVerdict": "checking.results",
    "Span": "spans",
    "TextVerdict": "checking.results",
    "Verdict": "inference.verdicts",
    "Verifier": "checking.verifier",
    "WeightedCausalLMTrainer": "training.trainers",
    "WeightedClassifierTrainer": "training.trainers",
    "WeightedSeq2SeqTrainer": "training.trainers",
    "WeightedTrainer": "training.trainer",
    "WeightedTrainingArguments": "training.arguments",
    "add_teacher": "inference.teaching",
    "assert_supported": "reports.assertion",
    "audit": "reports.audit",
    "build_cv_corpus": "data.corpora",
    "build_el_corpus": "data.corpora",
    "contrastive_rows": "augment.contrasts",
    "lmi_table": "bias.lmi",
    "load": "data.catalog.registry",
    "metric_path": "stats.metric_modules",
    "mine_negatives": "retrieval.index",
    "mix": "data.mixing",
    "neutralize": "bias.neutralization",
    "parse_job": "cli.job_options",
    "print_results": "cli.train",
    "read_pairs": "data.files.pairs",
    "register_pipeline": "inference.pipeline",
    "run_study": "transfer.study",
    "sentence_rows": "checking.sentence_rows",
    "submission_record": "reports.submissions",
    "trainer_for": "training.trainers",
}
__all__ = list(_MODULES)

if TYPE_CHECKING:
    from nkt_hf.augment.contrasts import contrastive_rows as contrastive_rows
    from nkt_hf.bias.lmi import lmi_table as lmi_table
    from nkt_hf.bias.neutralization import neutralize as neutralize
    from nkt_hf.checking.results import SentenceVerdict as SentenceVerdict
    from nkt_hf.checking.results import TextVerdict as TextVerdict
    from nkt_hf.checking.sentence_rows import sentence_rows as sentence_rows
    from nkt_hf.checking.verifier import Verifier as Verifier
    from nkt_hf.cli.job_options import parse_job as parse_job
    from nkt_hf.cli.train import print_results as print_results
    from nkt_hf.data.catalog.registry import load as load
    from nkt_hf.data.corpora import build_cv_corpus as build_cv_corpus
    from nkt_hf.data.corpora import build_el_corpus as build_el_corpus
    from nkt_hf.data.files.pairs import read_pairs as read_pairs
    from nkt_hf.data.mixing import mix as mix
    from nkt_hf.errors import NktError as NktError
    from nkt_hf.inference.pipeline import register_pipeline as register_pipeline
    from nkt_hf.inference.ranker import EvidenceRanker as EvidenceRanker
    from nkt_hf.inference.ranker import Hit as Hit
    from nkt_hf.inference.teaching import add_teacher as add_teacher
    from nkt_hf.inference.verdicts import Citation as Citation
    from nkt_hf.inference.verdicts import Verdict as Verdict
    from nkt_hf.models.record import ModelRecord as ModelRecord
    from nkt_hf.reports.assertion import assert_supported as assert_supported
    from nkt_hf.reports.audit import AuditReport as AuditReport
    from nkt_hf.reports.audit import audit as audit
    from nkt_hf.reports.submissions import submission_record as submission_record
    from nkt_hf.retrieval.index import PassageIndex as PassageIndex
    from nkt_hf.retrieval.index import mine_negatives as mine_negatives
    from nkt_hf.spans import Span as Span
    from nkt_hf.stats.metric_modules import metric_path as metric_path
    from nkt_hf.training.arguments import WeightedTrainingArguments as WeightedTrainingArguments
    from nkt_hf.training.trainer import WeightedTrainer as WeightedTrainer
    from nkt_hf.training.trainers import WeightedCausalLMTrainer as WeightedCausalLMTrainer
    from nkt_hf.training.trainers import WeightedClassifierTrainer as WeightedClassifierTrainer
    from nkt_hf.training.trainers import WeightedSeq2SeqTrainer as WeightedSeq2SeqTrainer
    from nkt_hf.training.trainers import trainer_for as trainer_for
    from nkt_hf.transfer.study import run_study as run_study


def __getattr__(name: str) -> Any:
    if name == "job":
        return import_module("nkt_hf.job")
    if name not in _MODULES:
        raise AttributeError(f"module 'nkt_hf' has no attribute {name!r}")
    return getattr(import_module(f"nkt_hf.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_MODULES])
