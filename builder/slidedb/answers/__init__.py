"""A batch of questions in, a batch of answers out: by parity, from a table or by search."""
