"""A small model2vec model, so that tests of embeddings need no download."""

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

DIMENSION_COUNT = 64


def save_embedding_model(directory, synonym_sets, seed=0):
    """Save a model in which only the words of one set are similar, and return its path."""
    random = np.random.default_rng(seed)
    token_ids = {"[UNK]": 0}
    vectors = [np.zeros(DIMENSION_COUNT)]
    for synonyms in synonym_sets:
        center = random.normal(size=DIMENSION_COUNT)
        for word in synonyms:
            token_ids[word] = len(vectors)
            vectors.append(center + 0.5 * random.normal(size=DIMENSION_COUNT))
    tokenizer = Tokenizer(models.WordPiece(token_ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    StaticModel(np.array(vectors, np.float32), tokenizer).save_pretrained(directory)
    return str(directory)
