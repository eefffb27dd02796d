"""The CPU's products give the stock layers' results, on every kind of CPU."""

import logging

import numpy as np
import pytest
import torch
from support.families import make, stock_probabilities
from torch import nn

from nkt_hf import Verifier
from nkt_hf.models import cpu, precision
from nkt_hf.models.matmul.int8 import Int8Product, quantized
from nkt_hf.models.matmul.routing import quick_linears

needs_onednn = pytest.mark.skipif(not cpu.has_onednn(), reason="needs oneDNN's kernels for x86")
CPUS = {"this": {}, "no VNNI": {"has_int8_sums": False}, "no oneDNN": {"has_onednn": False, "has_bf16": False}}


@pytest.fixture(params=CPUS)
def any_cpu(request, monkeypatch):
    # They are cached, and must not learn the stand-ins.
    cpu.has_bf16(), cpu.has_amx(), cpu.has_int8_sums(), cpu.mkl_is_slow()
    for name, value in CPUS[request.param].items():
        monkeypatch.setattr(cpu, name, lambda value=value: value)


def supports(verifier, rows):
    return np.array([verdict.probabilities["supports"] for verdict in verifier.stream(rows)])


@needs_onednn
@pytest.mark.parametrize("bias", [True, False])
def test_a_routed_layer_has_the_stock_outputs_and_gradients(monkeypatch, bias):
    monkeypatch.setattr(cpu, "mkl_is_slow", lambda: True)
    layer, inputs = nn.Linear(256, 300, bias), torch.randn(3, 20, 256, requires_grad=True)
    expected = layer(inputs)
    with quick_linears(inputs.device):
        found = layer(inputs)
    assert found.grad_fn.name() != expected.grad_fn.name()
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)
    gradients = (torch.autograd.grad(side.square().sum(), [inputs, *layer.parameters()]) for side in (found, expected))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("after_gelu", [False, True])
def test_int8_holds_beside_an_outlying_feature_and_token(any_cpu, after_gelu, dtype):
    if dtype == torch.bfloat16 and not cpu.has_bf16():
        pytest.skip("int8 is mixed with bf16 only where the CPU has it")
    torch.manual_seed(0)
    layer, inputs = nn.Linear(96, 64), 2 * torch.randn(200, 96)
    inputs = nn.functional.gelu(inputs) if after_gelu else inputs
    inputs[:, 7] *= 100
    layer.weight.data[:, 7] /= 100
    inputs[150] *= 1000
    product = Int8Product(quantized(layer.weight.detach(), layer.bias, inputs[:100], dtype))
    found, expected = product(inputs, gelu=False).float(), layer(inputs)
    assert ((found - expected).norm(dim=1) / expected.norm(dim=1)).max() < 0.03
    torch.testing.assert_close(product(inputs[:3], gelu=False).float(), found[:3])


@pytest.mark.parametrize("family", ["t5", "deberta", "bert"])
def test_prepared_weights_give_the_stock_scores_and_follow_the_model(any_cpu, family, starter):
    (model, tokenizer), rows = make(family), starter["validation"].select(range(6))
    verifier = Verifier(model, tokenizer)
    for _ in range(2):
        expected = [stock_probabilities(family, model, tokenizer, row)[0] for row in rows]
        np.testing.assert_allclose(supports(verifier, rows), expected, atol=1e-5)
        for weight in model.parameters():
            weight.data.mul_(0.9)


def test_a_longer_row_widens_the_table_of_positions():
    model, tokenizer = make("deberta")
    verifier = Verifier(model, tokenizer)
    for words in (3, 200, 3):
        row = {"claim": "The sea rose.", "evidence": "the " * words + "sea", "num_labels": 3}
        assert supports(verifier, [row]) == pytest.approx(
            stock_probabilities("deberta", model, tokenizer, row)[0], 1e-4
        )


@pytest.mark.parametrize("family", ["t5", "deberta"])
def test_int8_scores_stay_near_fp32_and_leave_the_model_as_it_was(any_cpu, family, starter):
    (model, tokenizer), rows = make(family), starter["validation"]
    before = supports(Verifier(model, tokenizer), rows)
    assert 1e-6 < np.abs(supports(Verifier(model, tokenizer, precision="int8"), rows) - before).mean() < 0.02
    assert (supports(Verifier(model, tokenizer), rows) == before).all()


@pytest.mark.parametrize(("has_bf16", "expected"), [(True, "bf16"), (False, "fp32")])
def test_the_default_is_bf16_where_the_cpu_has_it_and_the_log_says_so(monkeypatch, caplog, has_bf16, expected):
    monkeypatch.setattr(cpu, "has_bf16", lambda: has_bf16)
    monkeypatch.setattr(precision, "_LARGE_FROM_WEIGHTS", 0)
    with caplog.at_level(logging.INFO, "nkt_hf"):
        assert Verifier(*make("deberta")).scorer.precision == expected
    assert ("Scoring in bf16" in caplog.text) == has_bf16
    assert Verifier(*make("deberta"), precision="fp32").scorer.precision == "fp32"
