"""Options that enable static embeddings."""

from typing import Any

from service.cli.options.base import combine_options, option

embedding_options = combine_options(
    option(
        "--embeddings",
        is_flag=True,
        help="Compare posts by meaning as well as by words. Needs the extra 'embeddings'.",
    ),
    option(
        "--embedding-model",
        metavar="NAME",
        help="A model2vec model: a Hugging Face name or a directory. Implies --embeddings.",
    ),
)


def get_embedding_model(values: dict[str, Any]) -> str | None:
    """Remove the embedding options from ``values``; return the model's name, or None if unused."""
    is_enabled = values.pop("embeddings", False)
    model_name: str | None = values.pop("embedding_model", None)
    if is_enabled and not model_name:
        from nplsa.text.embeddings import DEFAULT_EMBEDDING_MODEL  # slow: imports Numba

        return DEFAULT_EMBEDDING_MODEL
    return model_name or None
