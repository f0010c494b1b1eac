"""Models of speech and text. The transformers have fewer layers and words than their namesakes."""

import torch
import transformers
from torch import Tensor, nn

from .recipe import Recipe

WORDS = 16_000
FREE = {0: "batch", 1: "length"}


def _ids(length: int) -> Tensor:
    return torch.randint(WORDS, (1, length))


def _states(model: nn.Module, *inputs: Tensor) -> Tensor:
    return model(*inputs).last_hidden_state


def whisper_encoder() -> Recipe:
    """The tiny model, on six seconds."""
    config = transformers.WhisperConfig(max_source_positions=300)
    encoder = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    return Recipe(encoder, {"mel": torch.randn(1, 80, 600)}, _states)


def wav2vec2() -> Recipe:
    """Three layers of the base model, on one second."""
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(num_hidden_layers=3))
    return Recipe(model, {"wave": torch.randn(1, 16_000)}, lambda model, wave: model(wave).logits)


def deep_speech() -> Recipe:
    def transcribe(model: nn.ModuleList, spectrum: Tensor) -> Tensor:
        convolutions, recurrent, letters = model
        frames = convolutions(spectrum).flatten(1, 2).permute(2, 0, 1)
        return letters(recurrent(frames)[0]).log_softmax(-1)

    convolutions = nn.Sequential(
        nn.Conv2d(1, 32, (41, 11), 2, (20, 5)),
        nn.BatchNorm2d(32),
        nn.Hardtanh(0, 20),
        nn.Conv2d(32, 32, (21, 11), (2, 1), (10, 5)),
        nn.BatchNorm2d(32),
        nn.Hardtanh(0, 20),
    )
    recurrent = nn.GRU(32 * 21, 256, 3, bidirectional=True)
    model = nn.ModuleList([convolutions, recurrent, nn.Linear(512, 29)])
    return Recipe(model, {"spectrum": torch.randn(1, 1, 81, 200)}, transcribe)


def lstm_tagger() -> Recipe:
    def tag(model: nn.ModuleList, ids: Tensor) -> Tensor:
        embedding, recurrent, tags = model
        return tags(recurrent(embedding(ids))[0]).log_softmax(-1)

    recurrent = nn.LSTM(128, 128, 2, batch_first=True, bidirectional=True)
    model = nn.ModuleList([nn.Embedding(WORDS, 128), recurrent, nn.Linear(256, 17)])
    return Recipe(model, {"ids": _ids(200)}, tag, free_axes={"ids": FREE})


def deberta_v3() -> Recipe:
    config = transformers.DebertaV2Config(
        vocab_size=WORDS,
        hidden_size=384,
        num_hidden_layers=4,
        num_attention_heads=6,
        intermediate_size=1536,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        position_biased_input=False,
    )
    inputs = {"ids": _ids(128), "mask": (torch.arange(128) < 120).long()[None]}
    model = transformers.DebertaV2Model(config)
    # OpenVINO cannot run the `If`s that the TorchScript exporter writes for it.
    return Recipe(model, inputs, _states, dynamo=True)


def t5() -> Recipe:
    def translate(model: nn.Module, source: Tensor, target: Tensor) -> Tensor:
        return model(source, decoder_input_ids=target, use_cache=False).logits

    config = transformers.T5Config(vocab_size=WORDS, num_layers=3)
    model = transformers.T5ForConditionalGeneration(config)
    return Recipe(model, {"source": _ids(96), "target": _ids(32)}, translate)


DECODER = {
    "vocab_size": WORDS,
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_hidden_layers": 4,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "head_dim": 64,
}


def llama_prompt() -> Recipe:
    def read(model: nn.Module, ids: Tensor) -> Tensor:
        return model(ids, use_cache=False, logits_to_keep=1).logits

    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**DECODER))
    return Recipe(model, {"ids": _ids(128)}, read, dynamo=True)


def qwen3_step() -> Recipe:
    """One token after 255, with the cache as inputs and outputs."""

    def step(model: nn.Module, ids: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = model(ids, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    model = transformers.Qwen3ForCausalLM(transformers.Qwen3Config(**DECODER))
    past = {f"past{i}": torch.randn(1, 3, 255, 64) for i in range(2 * len(model.model.layers))}
    return Recipe(model, {"ids": _ids(1), **past}, step, dynamo=True)


def top_p_sampling() -> Recipe:
    def sample(_: nn.Module, logits: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        ranked, words = (logits / 0.8).sort(descending=True)
        chances = ranked.softmax(-1)
        chances = ranked.masked_fill(chances.cumsum(-1) - chances > 0.9, -torch.inf).softmax(-1)
        ranks = (chances.cumsum(-1) < draws).sum(-1, keepdim=True)
        return words.gather(-1, ranks), chances.gather(-1, ranks)

    inputs = {"logits": 3 * torch.randn(4, 50_257), "draws": torch.rand(4, 1)}
    return Recipe(nn.Identity(), inputs, sample)
