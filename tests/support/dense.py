"""Conversion of dense count matrices."""

import scipy.sparse

from nplsa.arrays.documents import Documents


def to_documents(counts):
    matrix = scipy.sparse.csr_array(counts)
    return Documents.from_csr(matrix.indptr, matrix.indices, matrix.data)
