import pytest

from nplsa import NPLSA
from tests.support.feeds import SyntheticCorpus


@pytest.fixture(scope="package")
def corpus():
    return SyntheticCorpus().make_mixed_posts(8, 1500)


@pytest.fixture(scope="package")
def texts(corpus):
    return corpus[0]


@pytest.fixture(scope="package")
def true_topics(corpus):
    return corpus[1]


@pytest.fixture(scope="package")
def model(texts):
    return NPLSA().fit(texts)
