"""The trainer of each kind of model. They share all their code, and each refuses a model of another kind."""

from transformers import Seq2SeqTrainer

from nkt_hf.models.adapters import Model
from nkt_hf.models.registry import backbone_of
from nkt_hf.training.trainer import WeightedTrainer


class WeightedSeq2SeqTrainer(WeightedTrainer, Seq2SeqTrainer):
    """The `WeightedTrainer` of sequence-to-sequence models, such as T5. It is a `Seq2SeqTrainer` too.

    `args` are `WeightedTrainingArguments` or `Seq2SeqTrainingArguments`.

    Example:
        >>> rows = nkt_hf.neutralize(nkt_hf.load("starter", "train"))
        >>> args = nkt_hf.WeightedTrainingArguments("runs/t5", max_steps=2)
        >>> trainer = nkt_hf.WeightedSeq2SeqTrainer("google/flan-t5-small", args, train_dataset=rows)
        >>> output = trainer.train()
        {'train_runtime': ...}
        >>> trainer.save_model()
    """

    named = "WeightedSeq2SeqTrainer"

    @property
    def _generates(self) -> bool:
        return self.args.predict_with_generate


class WeightedCausalLMTrainer(WeightedTrainer):
    """The `WeightedTrainer` of decoder-only language models, such as Llama.

    A raw row's prompt goes through the tokenizer's chat template, and its label is the next token. Rows that you
    tokenized have `labels` as long as `input_ids`, with -100 over the prompt.

    Example:
        >>> rows = nkt_hf.neutralize(nkt_hf.load("starter", "train"))
        >>> args = nkt_hf.WeightedTrainingArguments("runs/smol", max_steps=2)
        >>> trainer = nkt_hf.WeightedCausalLMTrainer("HuggingFaceTB/SmolLM2-135M-Instruct", args, train_dataset=rows)
        >>> output = trainer.train()
        {'train_runtime': ...}
    """

    named = "WeightedCausalLMTrainer"


class WeightedClassifierTrainer(WeightedTrainer):
    """The `WeightedTrainer` of sequence classifiers, such as the RoBERTa of Pan et al.

    Given a folder or a Hub id, it keeps the model's head if the class names match the task, and otherwise adds a new
    one. A classifier has no prompt, so for a two-way row the not_enough_info logit is masked.

    Example:
        >>> rows = nkt_hf.neutralize(nkt_hf.load("starter", "train"))
        >>> args = nkt_hf.WeightedTrainingArguments("runs/roberta", max_steps=2)
        >>> trainer = nkt_hf.WeightedClassifierTrainer("FacebookAI/roberta-base", args, train_dataset=rows)
        >>> trainer.model.config.id2label
        {0: 'supports', 1: 'refutes', 2: 'not_enough_info'}
    """

    named = "WeightedClassifierTrainer"


def trainer_for(model: Model) -> type[WeightedTrainer]:
    """Return the trainer class of a loaded model.

    Example:
        >>> from transformers import AutoModelForSeq2SeqLM
        >>> nkt_hf.trainer_for(AutoModelForSeq2SeqLM.from_pretrained("google/flan-t5-small")).__name__
        'WeightedSeq2SeqTrainer'
    """
    trainers = (WeightedTrainer, WeightedSeq2SeqTrainer, WeightedCausalLMTrainer, WeightedClassifierTrainer)
    return {trainer.__name__: trainer for trainer in trainers}[backbone_of(model).trainer]
