"""Selection of the fields that hold the posts, from their names and a sample of values."""
