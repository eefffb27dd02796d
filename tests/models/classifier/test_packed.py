"""The classifiers' packed path against the stock models."""

import pytest
import torch
import transformers as hf
from support.families import make, stock_token_logits, with_trained_lora
from support.tiny import gradients, relative_error

from nkt_hf.models.forward import AnswerLogits

V3 = {
    "relative_attention": True,
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
}
SIZES = {"vocab_size": 400, "hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 32, "num_labels": 3, "initializer_range": 0.3}


def deberta(**settings):
    torch.manual_seed(0)
    config = hf.DebertaV2Config(**SIZES, **(V3 | settings), pooler_hidden_size=16)
    return hf.DebertaV2ForSequenceClassification(config).eval()


def other(family, **settings):
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(family, **SIZES, **settings)
    return hf.AutoModelForSequenceClassification.from_config(config).eval()


COVERED = {
    "deberta-v3": deberta,
    "deberta-v3 with lora": lambda: with_trained_lora(deberta()).eval(),
    "own position projections": lambda: deberta(share_att_key=False, norm_rel_ebd="none"),
    "no buckets": lambda: deberta(position_buckets=-1, max_relative_positions=20),
    "absolute positions and types too": lambda: deberta(position_biased_input=True, type_vocab_size=2),
    "narrow embeddings, relu": lambda: deberta(embedding_size=8, hidden_act="relu"),
    "bert": lambda: other("bert"),
    "bert with lora": lambda: with_trained_lora(other("bert")).eval(),
    "roberta": lambda: other("roberta"),
    "xlm-roberta": lambda: other("xlm-roberta"),
}
NOT_COVERED = {
    "convolution": lambda: deberta(conv_kernel_size=3),
    "one position term": lambda: deberta(pos_att_type=["c2p"]),
    "no relative attention": lambda: deberta(relative_attention=False, norm_rel_ebd="none"),
    "electra": lambda: other("electra"),
}


def batch(lengths):
    places = torch.arange(max(lengths))
    mask = places < torch.tensor(lengths)[:, None]
    ids = torch.randint(3, 400, mask.shape, generator=torch.Generator().manual_seed(0)) * mask
    types = mask & (places >= torch.tensor(lengths)[:, None] / 2)
    return {"input_ids": ids, "attention_mask": mask.long(), "token_type_ids": types.long()}


def logits_and_gradients(model, run):
    model.zero_grad()
    logits = run()
    (logits.log_softmax(-1)[:, 1] * torch.arange(1, len(logits) + 1)).sum().backward()
    return {"logits": logits.detach()}, gradients(model)


def assert_same(model, forward, lengths):
    inputs = batch(lengths)
    expected = logits_and_gradients(model, lambda: model(**inputs).logits)
    found = logits_and_gradients(model, lambda: forward(inputs, lengths))
    assert relative_error(found[0], expected[0]) < 1e-4
    assert relative_error(found[1], expected[1]) < 1e-4


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
@pytest.mark.parametrize("lengths", [[9], [1, 300, 17, 17, 5, 140, 129, 64, 3]], ids=["one row", "mixed lengths"])
@pytest.mark.parametrize("kind", COVERED)
def test_logits_and_gradients_equal_the_stock_models(kind, lengths, fixed):
    model = COVERED[kind]()
    forward = AnswerLogits(model, fixed)
    assert forward.packs
    assert_same(model, forward, lengths)


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
@pytest.mark.parametrize("kind", ["deberta-v3", "deberta-v3 with lora", "bert", "roberta"])
def test_a_claims_tokens_get_the_stock_head_and_leave_the_rows_own_logits(kind, fixed):
    model, lengths, claim_lengths = COVERED[kind](), [17, 300, 5, 17, 140], [4, 9, 2, 15, 1]
    forward, inputs = AnswerLogits(model, fixed), batch(lengths)

    def packed():
        logits = forward(inputs | {"claim_lengths": claim_lengths}, lengths)
        assert logits.shape == (5, 1 + 15, 3)
        torch.testing.assert_close(logits[:, 0], forward(inputs, lengths), atol=1e-4, rtol=0)
        return torch.cat([own[: 1 + claim] for own, claim in zip(logits, claim_lengths, strict=True)])

    def stock():
        rows = zip(stock_token_logits(model, inputs), lengths, claim_lengths, strict=True)
        return torch.cat([own[[0, *range(end - claim, end)]] for own, end, claim in rows])

    found, expected = logits_and_gradients(model, packed), logits_and_gradients(model, stock)
    assert relative_error(found[0], expected[0]) < 1e-4
    assert relative_error(found[1], expected[1]) < 1e-4


@pytest.mark.parametrize("kind", NOT_COVERED)
def test_a_config_that_is_not_covered_takes_the_stock_pass(kind):
    model = NOT_COVERED[kind]()
    forward = AnswerLogits(model)
    assert not forward.packs
    assert_same(model, forward, [5, 40])


def test_gradient_checkpointing_gives_the_same_gradients():
    model = deberta(hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0).train()
    model.gradient_checkpointing_enable()
    assert_same(model, AnswerLogits(model), [5, 40, 40])


@pytest.mark.parametrize("kind", ["deberta-v3", "bert"])
def test_the_fixed_layout_compiles_as_one_graph(kind, caplog):
    torch.compiler.reset()
    model = COVERED[kind]()
    forward = AnswerLogits(model)
    forward.compile_packs(cuda_graphs=False, backend="aot_eager", fullgraph=True)
    assert_same(model, forward, [40, 200, 9])
    assert "torch.compile failed" not in caplog.text


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
def test_bf16_stays_near_fp32_with_an_fp32_head(fixed):
    forward, inputs = AnswerLogits(make("deberta")[0], fixed), batch([12, 40])
    with torch.autocast("cpu", torch.bfloat16):
        found = forward(inputs, [12, 40])
    assert not found.equal(found.bfloat16().float())
    torch.testing.assert_close(found, forward(inputs, [12, 40]), rtol=0, atol=0.1)


@torch.no_grad()
@pytest.mark.parametrize(("in_bf16", "tolerance"), [(False, 1e-4), (True, 0.1)], ids=["fp32", "bf16"])
def test_scoring_in_blocks_of_tokens_gives_the_stock_logits(in_bf16, tolerance):
    model, lengths = deberta(), [300, 257, 256, 129, 128]
    inputs = batch(lengths)
    with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
        found = AnswerLogits(model)(inputs, lengths)
    torch.testing.assert_close(found, model(**inputs).logits, rtol=0, atol=tolerance)


@torch.no_grad()
def test_dropout_spreads_the_logits_as_the_stock_models_does():
    model = deberta().train()
    inputs = {name: value.expand(50, -1) for name, value in batch([6]).items()}
    # The positions' dropout is drawn once for a batch, so there are many batches.
    found = torch.cat([AnswerLogits(model)(inputs, [6] * 50) for _ in range(100)])
    expected = torch.cat([model(**inputs).logits for _ in range(100)])
    assert found.std(0).mean().item() == pytest.approx(expected.std(0).mean().item(), rel=0.05)
