import pytest

from nplsa.reporting.semantic_search import SemanticIndex
from nplsa.text.embeddings import load_encoder
from tests.support.embeddings import save_embedding_model

SYNONYM_SETS = [["bag", "luggage", "##bag"], ["late", "delayed"], ["flight"]]
TOPIC_WORDS = [["lost", "bag"], ["flight", "delayed"], [], ["flight"] * 5 + ["bag"]]


@pytest.mark.parametrize(
    ("term", "expected_topics"),
    [("luggage", [0]), ("Late", [1]), ("unknown", []), ("", []), ("bagbagbag", [])],
)
def test_term_matches_topics_with_a_similar_top_word(term, expected_topics, tmp_path):
    encoder = load_encoder(save_embedding_model(tmp_path, SYNONYM_SETS))
    mask = SemanticIndex(encoder, TOPIC_WORDS).match_term(term)
    assert mask.nonzero()[0].tolist() == expected_topics
