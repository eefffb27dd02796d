"""The supported kinds of model."""

from typing import Literal

from transformers import PreTrainedConfig

from nkt_hf.errors import CheckpointError, OptionError
from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Backbone
from nkt_hf.models.causal.backbone import CausalLM
from nkt_hf.models.classifier.backbone import Classifier
from nkt_hf.models.classifier.tokens import TokenClassifier
from nkt_hf.models.seq2seq.backbone import Seq2Seq

# The first that recognizes a config loads it. The classifier comes last, since it can put a head on nearly any model.
BACKBONES: list[Backbone] = [Seq2Seq(), CausalLM(), TokenClassifier(), Classifier()]


def backbone_for(config: PreTrainedConfig, preferred: Backbone | None = None) -> Backbone:
    """Return the backbone that loads a saved model: `preferred` if it can, and otherwise the first that can."""
    for backbone in [preferred, *BACKBONES]:
        if backbone is not None and backbone.recognizes(config):
            return backbone
    raise CheckpointError(f"{config.name_or_path} is a {config.model_type}, which no backbone can load.")


def backbone_with(attribute: Literal["trainer", "peft_task"], value: str | None) -> Backbone | None:
    """Return the backbone that names this trainer or this PEFT task. Of several, the last is the most general."""
    return next((backbone for backbone in reversed(BACKBONES) if getattr(backbone, attribute) == value), None)


def backbone_of(model: Model) -> Backbone:
    """Return the backbone of a loaded model."""
    plain = base_model(model)
    for backbone in BACKBONES:
        if backbone.owns(plain):
            return backbone
    raise OptionError(
        f"A {type(plain).__name__} has no head that can answer. Pass its folder or Hub id in its place, or load it by "
        "AutoModelForSeq2SeqLM, AutoModelForCausalLM or AutoModelForSequenceClassification."
    )
