"""What a GPU would meet, shown with stand-ins on a CPU."""

import json

import pytest
import torch
import yaml
from support import families
from support.processes import ROOT, launch_two
from transformers import AutoModelForSeq2SeqLM, TrainingArguments

import nkt_hf
from nkt_hf.errors import OptionError
from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.registry import backbone_of
from nkt_hf.retrieval.scores import Encoder


def test_a_sharded_model_of_each_family_trains_and_resumes_as_the_whole_one(tmp_path):
    names = ["t5", "t5 tied", "t5 lora", "bart", "llama", "gpt2", "roberta", "deberta"]
    launch_two("-m", "support.sharded", tmp_path, *names)
    report = json.loads((tmp_path / "report.json").read_text())
    for name in names:
        assert report[name]["resumed"] == pytest.approx(report[name]["whole"], rel=1e-3), name
        assert report[name]["exported"] == 0, name
    assert (report["t5"]["layers"], report["deberta"]["layers"]) == (["T5Block"], ["DebertaV2Layer"])
    config = yaml.safe_load((ROOT / "examples/accelerate/fsdp.yaml").read_text())["fsdp_config"]
    assert "fsdp_transformer_layer_cls_to_wrap" not in config


def test_a_model_that_cannot_be_sharded_is_refused():
    model, _ = families.make("t5gemma")
    with pytest.raises(OptionError, match="without FSDP"):
        backbone_of(model).prepare_training(model, fp16=False, fsdp=True)


def test_no_model_fetches_kernels_from_the_hub(tiny_folder, berts, tokenizer, tmp_path):
    assert not nkt_hf.Verifier.from_pretrained(tiny_folder).model.use_kernels
    assert not Encoder(berts.encoder)._model.transformers_model.use_kernels
    args = nkt_hf.WeightedTrainingArguments(tmp_path)

    def stock():
        return AutoModelForSeq2SeqLM.from_pretrained(tiny_folder)

    assert stock().use_kernels
    assert not nkt_hf.WeightedTrainer(stock(), args, processing_class=tokenizer).model.use_kernels
    trainer = nkt_hf.WeightedTrainer(args=args, processing_class=tokenizer, model_init=stock)
    assert not trainer.call_model_init().use_kernels


def test_a_plain_start_uses_one_of_several_gpus(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    assert TrainingArguments(tmp_path, per_device_train_batch_size=8).train_batch_size == 32
    args = nkt_hf.WeightedTrainingArguments(tmp_path, per_device_train_batch_size=8)
    assert (args.n_gpu, args.train_batch_size) == (1, 8)


def test_the_launchers_precision_is_seen(nkt, tiny_folder, monkeypatch, tmp_path):
    command = ("train", "starter", "--model", tiny_folder, "--max_steps", 1, "--out", tmp_path, "--json")
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    assert "T5 overflows in fp16" in nkt(*command)[2]
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert json.loads(nkt(*command, "--cpu_threads", 1)[1])["settings"]["bf16"] is True


@pytest.mark.parametrize("family", families.FAMILIES)
def test_scores_in_bf16_do_not_tie(family, starter):
    rows = starter["train"].to_pandas().drop_duplicates(["claim", "evidence"])[:50]
    verifier = nkt_hf.Verifier(*families.make(family), precision="bf16")
    prompts = verifier.prompter.encode(rows.claim, rows.evidence, [3] * 50).input_ids
    logits = torch.from_numpy(verifier.scorer.logits(prompts))
    assert (logits != logits.bfloat16().float()).float().mean() > 0.9


@pytest.mark.parametrize("asked", [False, True])
def test_cuda_graphs_are_used_only_when_asked_for(tiny_folder, monkeypatch, asked):
    compiled = []
    monkeypatch.setattr(AnswerLogits, "compile_packs", lambda self, cuda_graphs: compiled.append(cuda_graphs))
    monkeypatch.setattr("nkt_hf.models.scorer._COMPILE_AFTER_ROWS", 1)
    monkeypatch.setattr("nkt_hf.models.scorer.send", lambda device, *arrays: map(torch.from_numpy, arrays))
    scorer = nkt_hf.Verifier.from_pretrained(tiny_folder, **({"cuda_graphs": True} if asked else {})).scorer
    scorer.device = torch.device("cuda")
    scorer.logits([[5, 6, 1]])
    assert compiled == [asked]
    assert nkt_hf.WeightedTrainingArguments().cuda_graphs is False
