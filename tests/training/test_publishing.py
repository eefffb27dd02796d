"""The trainers and the verifier push by themselves, to a loopback Hub."""

import json

from huggingface_hub import ModelCard
from support.hub import TOKEN
from support.processes import python

PROGRAM = """
import json, sys, nkt_hf
from nkt_hf.models.lora import with_lora
token = sys.argv[1]
rows = nkt_hf.load("starter")
train, held = rows["train"].select(range(8)), rows["validation"].select(range(8))

def trained(name, lora=False, **settings):
    start = nkt_hf.Verifier.from_pretrained("someone/base")
    model = with_lora(start.model, 2) if lora else start.model
    settings |= {"max_steps": 2, "learning_rate": 0.01, "label_adaptation": False, "eval_strategy": "epoch"}
    settings |= {"use_cpu": True, "hub_model_id": f"someone/{name}", "hub_token": token}
    args = nkt_hf.WeightedTrainingArguments(name, **settings)
    trainer = nkt_hf.WeightedCausalLMTrainer(model, args, None, train, held, start.tokenizer)
    trainer.train()
    return trainer

trained("adapter", lora=True).push_to_hub(license="mit", tags="mine")
trainer = trained("full", push_to_hub=True, save_steps=1, hub_strategy="all_checkpoints")
trainer.save_model()
for part in (trainer.model, trainer.processing_class):
    part.push_to_hub("someone/stock", token=token)
nkt_hf.Verifier.from_pretrained("full").push_to_hub("someone/verifier", token=token)
nkt_hf.Verifier.from_pretrained("someone/base").push_to_hub("someone/untrained", token=token)

found = {"trained": nkt_hf.Verifier(trainer.model, trainer.processing_class, trainer.record)}
found |= {name: nkt_hf.Verifier.from_pretrained(f"someone/{name}") for name in ("adapter", "full", "stock", "verifier")}
answers = {name: [one.record.label_adaptation, one.predict("A.", "B.")[0].probabilities] for name, one in found.items()}
print(json.dumps(answers))
"""


def test_every_way_to_push_keeps_the_prompt_and_uploads_no_token(hub, saved, tmp_path):
    hub.add("someone/base", saved("llama"))
    done = python("-c", PROGRAM, TOKEN, env=hub.env | {"HF_TOKEN": ""}, cwd=tmp_path)
    found = json.loads(done.stdout.splitlines()[-1])
    assert found["trained"] == found["full"] == found["stock"] == found["verifier"]
    assert found["adapter"][0] is found["trained"][0] is False

    assert "checkpoint-1/training_args.bin" in hub.repos["models/someone/full"]
    uploaded = [content for files in hub.repos.values() for content in files.values()]
    saved_here = [path.read_bytes() for name in ("adapter", "full") for path in (tmp_path / name).rglob("*.*")]
    assert not any(TOKEN.encode() in content for content in uploaded + saved_here)

    cards = {
        name: ModelCard(hub.repos[f"models/someone/{name}"]["README.md"].decode())
        for name in ("adapter", "full", "verifier", "untrained")
    }
    for name in ("adapter", "full", "verifier"):
        assert all(
            text in cards[name].text for text in (f"('someone/{name}')", "| starter | 8", "| macro_f1", "| steps")
        )
        assert str(tmp_path) not in cards[name].content
    header = cards["adapter"].data
    assert (header.base_model, header.license, header.tags[-1]) == ("someone/base", "mit", "mine")
    assert "trained with nkt_hf" not in cards["untrained"].text
