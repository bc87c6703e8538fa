"""EM inference: the assignment of posts to a given set of topics."""
