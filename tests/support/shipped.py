"""Tiny stand-ins for the adapters that ship in the package."""

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification

from nkt_hf import ModelRecord

RECORD = ModelRecord(
    templates={},
    label_words={"supports": "entailment", "refutes": "contradiction", "not_enough_info": "neutral"},
    temperature=1.5,
    datasets=[{"name": "almanac", "rows": 12, "caveats": [], "terms": "for research only"}],
    marks_spans=True,
    english_only=True,
)


def write_adapter(folder, model, base, revision):
    """Write the four files of the real one, with a rank of 2 and weights that change the answers."""
    torch.manual_seed(1)
    model.name_or_path = base
    lora = LoraConfig(task_type="SEQ_CLS", r=2, target_modules=r".*(_proj|dense)", init_lora_weights=False)
    get_peft_model(model, lora, revision=revision).save_pretrained(folder, save_embedding_layers=False)
    RECORD.save(folder)
    (folder / "README.md").write_text("# A verifier\n\n## Scores\n\nIt got 11 of 12 right.\n")


def write_ranker(folder, cross_encoder, base):
    model = AutoModelForSequenceClassification.from_pretrained(cross_encoder)
    model.name_or_path = base
    lora = LoraConfig(task_type="SEQ_CLS", r=2, target_modules=["query", "value"], init_lora_weights=False)
    get_peft_model(model, lora).save_pretrained(folder, save_embedding_layers=False)
    ModelRecord("evidence_learning", {}, {"positive": "LABEL_0"}, max_length=128).save(folder)
