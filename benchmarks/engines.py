"""The inference engines that `benchmarks.speed` compares with. They come with the `benchmark` extra."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.contestants import DEVICE, Round, Setup, in_batches, timed

_INPUTS = ("input_ids", "attention_mask")


def convert_for_ctranslate2(setup: Setup, compute_type: str) -> None:
    from ctranslate2.converters import TransformersConverter

    converted = _ctranslate2_folder(setup, compute_type)
    TransformersConverter(str(setup.folder)).convert(converted, quantization=compute_type, force=True)


def score_ctranslate2(setup: Setup, compute_type: str) -> Round:
    """One greedy step of T5. CTranslate2 sorts the rows by length itself."""
    import ctranslate2

    converted = _ctranslate2_folder(setup, compute_type)
    threads = torch.get_num_threads()
    translator = ctranslate2.Translator(converted, DEVICE, compute_type=compute_type, intra_threads=threads)

    def score() -> list[int]:
        prompts = [setup.tokenizer.convert_ids_to_tokens(row) for row in setup.prompts()]
        results = translator.translate_batch(
            prompts, max_batch_size=setup.sorted_batch, beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        on_host = (
            result.logits[0][0].to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32) for result in results
        )
        return setup.labels([np.array(logits).ravel()[setup.label_columns] for logits in on_host])

    return timed(score)


def export_to_onnx(setup: Setup, with_int8: bool) -> None:
    """Write the classifier for ONNX Runtime and OpenVINO. Its int8 form has a scale for each output feature."""
    if _onnx_file(setup, "fp32").exists():
        return
    warnings.simplefilter("ignore")  # The tracer's. The table shows whether the labels are the same.
    batch = setup.tokenizer.pad({"input_ids": setup.prompts()[:2]}, return_tensors="pt")
    torch.onnx.export(
        setup.stock_model(),
        tuple(batch[name] for name in _INPUTS),
        _onnx_file(setup, "fp32"),
        input_names=list(_INPUTS),
        dynamic_axes={name: {0: "rows", 1: "tokens"} for name in _INPUTS},
        dynamo=False,
    )
    if with_int8:
        from onnxruntime.quantization import quantize_dynamic

        source, target = _onnx_file(setup, "fp32"), _onnx_file(setup, "int8")
        quantize_dynamic(source, target, op_types_to_quantize=["MatMul"], per_channel=True)


def score_onnx_runtime(setup: Setup, precision: str) -> Round:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(_onnx_file(setup, precision), options, providers=["CPUExecutionProvider"])
    return in_batches(setup, lambda batch: session.run(None, _arrays(batch))[0][:, setup.label_columns], by_length=True)


def score_openvino(setup: Setup, precision: str) -> Round:
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": {"fp32": "f32", "bf16": "bf16"}[precision],
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "ENABLE_HYPER_THREADING": True,  # Otherwise it takes only one of two threads that share a core.
    }
    model = openvino.Core().compile_model(_onnx_file(setup, "fp32"), "CPU", settings)
    return in_batches(setup, lambda batch: model(_arrays(batch))[0][:, setup.label_columns], by_length=True)


def _ctranslate2_folder(setup: Setup, compute_type: str) -> str:
    return str(setup.folder / f"ctranslate2-{compute_type}")


def _onnx_file(setup: Setup, precision: str) -> Path:
    return setup.folder / f"{precision}.onnx"


def _arrays(batch: Any) -> dict[str, np.ndarray]:
    return {name: batch[name].numpy() for name in _INPUTS}
