"""The backbone of sequence-to-sequence models."""

from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, DataCollatorForSeq2Seq, PreTrainedConfig, PreTrainedModel

from nkt_hf.errors import OptionError
from nkt_hf.models.adapters import Model, base_model
from nkt_hf.models.backbone import Batch, Collator, PackedPath, Prompter, Tokenizer, has_class_suffix
from nkt_hf.models.language_model import LanguageModel
from nkt_hf.models.prompts import TemplatePrompter
from nkt_hf.models.record import ModelRecord
from nkt_hf.models.seq2seq import t5
from nkt_hf.models.seq2seq.embeddings import unite_embeddings

_T5_TYPES = ("t5", "mt5")
_EXAMPLE = """\
inputs = tokenizer(two_way.format(claim="Mars has no moons.", evidence="Mars has two moons."), return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, max_new_tokens=1)[0], skip_special_tokens=True))"""


class Seq2Seq(LanguageModel):
    trainer = "WeightedSeq2SeqTrainer"
    peft_task = "SEQ_2_SEQ_LM"
    auto_class = AutoModelForSeq2SeqLM
    example = _EXAMPLE

    def recognizes(self, config: PreTrainedConfig) -> bool:
        return config.is_encoder_decoder and not has_class_suffix(config, "ForSequenceClassification")

    def owns(self, model: PreTrainedModel) -> bool:
        has_decoder = model.config.is_encoder_decoder and model.can_generate()
        return has_decoder and not has_class_suffix(model, "ForSequenceClassification")

    def prompter(self, model: Model, tokenizer: Tokenizer, record: ModelRecord) -> Prompter:
        return TemplatePrompter(tokenizer, record)

    def collator(self, tokenizer: Tokenizer) -> Collator:
        return DataCollatorForSeq2Seq(tokenizer)

    def model_inputs(self, model: Model, batch: Batch) -> Batch:
        """For a one-token answer, give the decoder only its start token. The model shifts longer labels itself."""
        labels = batch.get("labels")
        if "decoder_input_ids" in batch or (labels is not None and labels.shape[1] > 1):
            return batch
        inputs = {name: value for name, value in batch.items() if name != "labels"}
        return inputs | {"decoder_input_ids": _start_tokens(base_model(model), batch["input_ids"])}

    def packed_path(self, model: Model) -> PackedPath | None:
        return t5.first_logits if t5.can_pack(model) else None

    def holds_in_int8(self, model: Model) -> bool:
        return t5.can_pack(model)

    def loss_inputs(self, logits: Tensor, batch: Batch, label_ids: Tensor | None) -> tuple[Tensor, Tensor]:
        return logits, batch["labels"]

    def learning_rate(self, rows: int, is_adapter: bool) -> float:
        return 3e-4 if rows >= 2000 else 1e-4

    def prepare_training(self, model: Model, fp16: bool, fsdp: bool) -> None:
        if fp16 and model.config.model_type in _T5_TYPES:
            raise OptionError("T5 overflows in fp16, and its loss becomes NaN. Use bf16, or fp32.")
        if fsdp:
            unite_embeddings(base_model(model))


def _start_tokens(model: PreTrainedModel, input_ids: Tensor) -> Tensor:
    """Return the decoder's first input for each row."""
    column = input_ids.new_zeros(len(input_ids), 1)
    start = getattr(model.config, "decoder_start_token_id", None)
    if start is None:  # T5Gemma names it in its decoder's config.
        return model.prepare_decoder_input_ids_from_labels(column)
    return column + start
