"""The packed path against the stock model."""

import pytest
import torch
from support.tiny import gradients, make_bart, make_t5, relative_error, with_lora

from nkt_hf.models.forward import AnswerLogits
from nkt_hf.models.layers import dropout
from nkt_hf.models.packing import pack
from nkt_hf.models.seq2seq.t5 import can_pack

MODELS = {
    "t5": lambda tokenizer: make_t5(tokenizer, flan=False),
    "flan": make_t5,
    "lora on q and v": lambda tokenizer: with_lora(make_t5(tokenizer)),
    "lora everywhere": lambda tokenizer: with_lora(make_t5(tokenizer), ["q", "k", "v", "o", "wi_0", "wo", "lm_head"]),
}


def batch(lengths, seed=0):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    ids = torch.randint(3, 400, mask.shape, generator=torch.Generator().manual_seed(seed)) * mask
    return {"input_ids": ids, "attention_mask": mask.long(), "decoder_input_ids": torch.zeros(len(lengths), 1).long()}


def logits_and_gradients(model, run):
    model.zero_grad()
    logits = run()
    (logits.log_softmax(-1)[:, 0, 5] * torch.arange(1, len(logits) + 1)).sum().backward()
    return {"logits": logits.detach()}, gradients(model)


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
@pytest.mark.parametrize("lengths", [[9], [1, 300, 17, 17, 5, 140, 129, 64, 3]], ids=["one row", "mixed lengths"])
@pytest.mark.parametrize("kind", MODELS)
def test_logits_and_gradients_equal_the_stock_models(tokenizer, kind, lengths, fixed):
    model, inputs = MODELS[kind](tokenizer), batch(lengths)
    assert can_pack(model)
    expected = logits_and_gradients(model, lambda: model(**inputs).logits)
    found = logits_and_gradients(model, lambda: AnswerLogits(model, fixed)(inputs, lengths))
    assert relative_error(found[0], expected[0]) < 1e-4
    assert relative_error(found[1], expected[1]) < 1e-4
    noise = 1e-6 * max(gradient.abs().max() for gradient in expected[1].values())  # Where the true gradient is 0.
    for name, gradient in expected[1].items():
        torch.testing.assert_close(found[1][name], gradient, rtol=0, atol=1e-4 * gradient.abs().max() + noise)


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
@torch.no_grad()
def test_a_rows_score_does_not_depend_on_its_neighbours(tokenizer, fixed):
    forward, words = AnswerLogits(make_t5(tokenizer), fixed), torch.tensor([7, 8, 9])
    lengths = [20, 31, 20, 7]
    inputs, others = batch(lengths), batch(lengths, seed=1)
    others["input_ids"][2] = inputs["input_ids"][2]
    alone = forward({"input_ids": inputs["input_ids"][2:3]}, [20])[0, 0, words]
    torch.testing.assert_close(forward(inputs, lengths, words)[2], alone, rtol=1e-5, atol=1e-5)
    torch.testing.assert_close(forward(others, lengths, words)[2], alone, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_the_fixed_layout_holds_each_row_once_and_whole(seed):
    generator = torch.Generator().manual_seed(seed)
    lengths = torch.randint(1, 5 + 30 * seed, (1 + 3 * seed,), generator=generator).tolist()
    ids = batch(lengths)["input_ids"]
    packed = pack(ids, lengths, fixed=True)
    slots = len(packed.slot_rows) // len(packed.segments)
    assert (packed.segments >= 0).sum() == sum(lengths)
    for row, length in enumerate(lengths):
        sequence, slot = divmod(int(packed.row_slots[row]), slots)
        assert packed.slot_rows[packed.row_slots[row]] == row
        assert packed.input_ids.view_as(packed.segments)[sequence][packed.segments[sequence] == slot].equal(
            ids[row, :length]
        )


def test_the_fixed_layout_has_few_shapes_and_little_padding():
    generator = torch.Generator().manual_seed(0)
    shapes, real, total = set(), 0, 0
    for _ in range(100):
        lengths = torch.randint(30, 200, (128,), generator=generator).tolist()
        packed = pack(batch(lengths)["input_ids"], lengths, fixed=True)
        shapes.add((packed.segments.shape, packed.row_slots.shape))
        real, total = real + sum(lengths), total + len(packed.input_ids)
    assert len(shapes) <= 3
    assert real / total > 0.85


@pytest.mark.parametrize("lora", [False, True])
def test_the_fixed_layout_compiles_as_one_graph(tokenizer, lora, caplog):
    torch.compiler.reset()
    model = with_lora(make_t5(tokenizer)) if lora else make_t5(tokenizer)
    forward = AnswerLogits(model)
    forward.compile_packs(cuda_graphs=False, backend="aot_eager", fullgraph=True)
    for lengths in ([40, 200, 9], [100, 30, 200, 250]):
        inputs = batch(lengths)
        expected = logits_and_gradients(model, lambda inputs=inputs: model(**inputs).logits)
        found = logits_and_gradients(model, lambda inputs=inputs, lengths=lengths: forward(inputs, lengths))
        assert relative_error(found[1], expected[1]) < 1e-4
    assert "torch.compile failed" not in caplog.text


def test_a_machine_that_cannot_compile_goes_on_without(tokenizer, caplog):
    def no_compiler(graph, inputs):
        raise RuntimeError("no compiler")

    torch.compiler.reset()
    model, inputs = make_t5(tokenizer), batch([5, 8])
    forward = AnswerLogits(model)
    forward.compile_packs(cuda_graphs=False, backend=no_compiler)
    torch.testing.assert_close(forward(inputs, [5, 8]), model(**inputs).logits)
    assert "torch.compile failed" in caplog.text


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
def test_bf16_stays_near_fp32_and_returns_fp32(tokenizer, fixed):
    forward, inputs = AnswerLogits(make_t5(tokenizer), fixed), batch([12, 40])
    with torch.autocast("cpu", torch.bfloat16):
        found = forward(inputs, [12, 40], torch.tensor([7, 8]))
    assert found.dtype == torch.float32
    torch.testing.assert_close(found, forward(inputs, [12, 40], torch.tensor([7, 8])), rtol=0, atol=0.1)


@pytest.mark.parametrize("fixed", [False, True], ids=["tight", "fixed"])
@torch.no_grad()
def test_dropout_spreads_the_logits_as_the_stock_models_does(tokenizer, fixed):
    model = make_t5(tokenizer, dropout=0.2).train()
    inputs = {name: value.expand(1500, -1) for name, value in batch([6]).items()}
    found, expected = AnswerLogits(model, fixed)(inputs, [6] * 1500), model(**inputs).logits
    assert found.std(0).mean().item() == pytest.approx(expected.std(0).mean().item(), rel=0.02)
    assert (found.mean(0) - expected.mean(0)).abs().mean() < 0.06 * expected.std(0).mean()


def test_dropout_keeps_its_share_and_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(1001, 999), 0.1)
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert dropped.mean() == pytest.approx(1, abs=0.002)


def test_other_models_take_their_own_forward_pass(tokenizer):
    model, inputs = make_bart(tokenizer).eval(), batch([4, 11])
    forward = AnswerLogits(model)
    assert not forward.packs
    torch.testing.assert_close(forward(inputs, [4, 11]), model(**inputs).logits)
