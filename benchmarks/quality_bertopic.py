"""BERTopic with its defaults on all-MiniLM-L6-v2, for ``benchmarks.quality``.

It reads ``{"texts": [...], "group_count": null}`` on stdin and writes each text's topic, or -1, as
JSON. The ONNX export of the model avoids PyTorch. It runs in an environment of its own:

    uv venv ../bertopic
    uv pip install --python ../bertopic --no-deps bertopic
    uv pip install --python ../bertopic hdbscan umap-learn pandas plotly onnxruntime "tokenizers<1"
"""

import json
import sys

import numpy as np
import onnxruntime
from bertopic import BERTopic
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_TOKEN_COUNT = 256
BATCH_SIZE = 32


def encode_texts(texts):
    """Return the normalized mean of each text's token vectors, as sentence-transformers does."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_truncation(MAX_TOKEN_COUNT)
    tokenizer.no_padding()
    order = np.argsort([len(encoding) for encoding in tokenizer.encode_batch(texts)])
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)
    batches = []
    for start in range(0, len(texts), BATCH_SIZE):
        encodings = tokenizer.encode_batch([texts[row] for row in order[start:][:BATCH_SIZE]])
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        batches.append((session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1))
    vectors = np.concatenate(batches)[np.argsort(order)]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def find_topics(texts, group_count):
    model = BERTopic()
    model.umap_model.set_params(random_state=0)
    model.fit(texts, encode_texts(texts))
    if group_count:
        model.reduce_topics(texts, group_count + (-1 in model.topics_))  # outliers count as one
    return list(map(int, model.topics_))


if __name__ == "__main__":
    json.dump(find_topics(**json.load(sys.stdin)), sys.stdout)
