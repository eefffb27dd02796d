"""Train a chat model with GRPO to answer from its sources. It needs trl.

    python examples/grpo_reward.py --output_dir runs/grpo --max_steps 10 --max_completion_length 32 --use_cpu

The other flags are those of `GRPOConfig`. The rows are model-written, and only show the columns that yours need.
"""

from dataclasses import dataclass
from typing import Any

from datasets import Dataset
from transformers import HfArgumentParser
from trl import GRPOConfig, GRPOTrainer

from nkt_hf import EvidenceRanker, Verifier
from nkt_hf.integrations import GroundedReward

SOURCES = ["The new quay opened in May 2025. It is 359 metres long.", "Ferry tickets can be refunded within 30 days."]
QUESTIONS = [
    "When did the new quay open?",
    "How long is the new quay?",
    "Can ferry tickets be refunded?",
    "How many days do I have to return a ferry ticket?",
]


@dataclass
class Models:
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    verifier: str | None = None
    ranker: str | None = None


def with_prompt(row: dict[str, Any]) -> dict[str, Any]:
    content = "\n\n".join(["Answer briefly, from these sources.", *row["sources"], row["question"]])
    return {"prompt": [{"role": "user", "content": content}]}


def main() -> None:
    models, args = HfArgumentParser([Models, GRPOConfig]).parse_args_into_dataclasses()

    # The policy reads `prompt`. The trainer passes `question` and `sources` on to the reward.
    rows = Dataset.from_list([{"question": question, "sources": SOURCES} for question in QUESTIONS]).map(with_prompt)

    verifier = Verifier.from_pretrained(models.verifier, device=args.device)
    ranker = EvidenceRanker.from_pretrained(models.ranker, device=args.device)
    trainer = GRPOTrainer(models.model, reward_funcs=GroundedReward(verifier, ranker), args=args, train_dataset=rows)
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
