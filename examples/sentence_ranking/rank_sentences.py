"""Ranks sentences by how close their meaning is to a query's, with MiniLM imported from ONNX.

pip install huggingface_hub "tokenizers>=1"
python rank_sentences.py ["a query" ["a sentence" ...]]
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer

import ge
import ge.onnx

MODEL = "Xenova/all-MiniLM-L6-v2"
QUERY = "How do I make my program run faster?"
SENTENCES = [
    "The bakery sells warm bread every morning.",
    "Profile the code, then optimise its slowest loop.",
    "She ran faster than anyone else in the race.",
    "A compiler turns source text into machine instructions.",
    "Heavy rain is expected over the weekend.",
]


def embed(texts: list[str]) -> NDArray[np.float32]:
    """One unit vector a text: the mean of its tokens' vectors."""
    model = ge.compile(ge.onnx.load(hf_hub_download(MODEL, "onnx/model.onnx")))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = Padding()

    encoded = tokenizer.compile().encode_batch(texts)
    ids = np.array([text.ids for text in encoded], np.int64)
    mask = np.array([text.attention_mask for text in encoded], np.int64)
    (tokens,) = model(input_ids=ids, attention_mask=mask, token_type_ids=np.zeros_like(ids))

    sums = tokens.sum(axis=1, where=mask[..., None] == 1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main(query: str = QUERY, *given: str) -> None:
    sentences = list(given) or SENTENCES
    vectors = embed([query, *sentences])
    print(query)
    for score, sentence in sorted(zip(vectors[1:] @ vectors[0], sentences, strict=True))[::-1]:
        print(f"{score:6.2f}  {sentence}")


if __name__ == "__main__":
    main(*sys.argv[1:])
