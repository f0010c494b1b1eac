"""Exports Hugging Face models to ONNX with PyTorch: `python export.py NAME FOLDER`.

It runs in the environment that export.sh makes. Both of PyTorch's exporters are used, since they
write different graphs.
"""

import sys
from pathlib import Path

import torch
import transformers
from torch.export import Dim


class Wrapper(torch.nn.Module):
    """Gives a model a signature of tensors alone."""

    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs):
        return self.call(self.model, *inputs)


def export(module, inputs, outputs, path, *, dynamo):
    """`inputs` maps a name to an example and the names of its dynamic axes."""
    examples = tuple(example for example, _ in inputs.values())
    names = {"input_names": list(inputs), "output_names": outputs}
    if dynamo:
        shapes = tuple(dict.fromkeys(axes, Dim.DYNAMIC) for _, axes in inputs.values())
        options = {"dynamic_shapes": (shapes,), "external_data": True}
    else:
        axes = {name: axes for name, (_, axes) in inputs.items()}
        options = {"dynamic_axes": axes, "opset_version": 17}
    with torch.no_grad():
        torch.onnx.export(module.eval(), examples, path, dynamo=dynamo, **names, **options)


def dinov2(folder):
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    module = Wrapper(model, lambda model, pixels: model(pixels).last_hidden_state)
    inputs = {"pixels": (torch.randn(2, 3, 224, 224), {0: "batch"})}
    export(module, inputs, ["features"], folder / "model.onnx", dynamo=True)


def distilgpt2(folder):
    model = transformers.AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", attn_implementation="eager"
    )
    config = model.config

    def step(model, ids, mask, positions, *past):
        cache = transformers.DynamicCache()
        for layer in range(config.n_layer):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        layers = result.past_key_values.layers
        return result.logits, *(part for layer in layers for part in (layer.keys, layer.values))

    parts = [f"{layer}.{part}" for layer in range(config.n_layer) for part in ("key", "value")]
    inputs = {
        "ids": (torch.ones(2, 3, dtype=torch.int64), {0: "batch", 1: "new"}),
        "mask": (torch.ones(2, 8, dtype=torch.int64), {0: "batch", 1: "total"}),
        "positions": (torch.arange(5, 8).repeat(2, 1), {0: "batch", 1: "new"}),
    }
    for part in parts:
        past = torch.randn(2, config.n_head, 5, config.n_embd // config.n_head)
        inputs[f"past.{part}"] = (past, {0: "batch", 2: "past"})
    outputs = ["logits", *(f"present.{part}" for part in parts)]
    export(Wrapper(model, step), inputs, outputs, folder / "model.onnx", dynamo=True)


def whisper(folder):
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
    encoder = Wrapper(model, lambda model, mel: model.model.encoder(mel).last_hidden_state)
    inputs = {"mel": (torch.randn(2, 80, 3000), {0: "batch"})}
    export(encoder, inputs, ["audio"], folder / "encoder.onnx", dynamo=False)

    def decode(model, ids, audio):
        return model(decoder_input_ids=ids, encoder_outputs=(audio,), use_cache=False).logits

    inputs = {
        "ids": (torch.ones(2, 4, dtype=torch.int64), {0: "batch", 1: "tokens"}),
        "audio": (torch.randn(2, 1500, 384), {0: "batch"}),
    }
    export(Wrapper(model, decode), inputs, ["logits"], folder / "decoder.onnx", dynamo=True)


def resnet(folder):
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    module = Wrapper(model, lambda model, pixels: model(pixels).logits)
    inputs = {"pixels": (torch.randn(1, 3, 224, 224), {0: "batch"})}
    export(module, inputs, ["logits"], folder / "model.onnx", dynamo=False)


MODELS = {
    "dinov2-small": dinov2,
    "distilgpt2": distilgpt2,
    "whisper-tiny": whisper,
    "resnet-50": resnet,
}

if __name__ == "__main__":
    MODELS[sys.argv[1]](Path(sys.argv[2]))
