"""The pictures and vectors that go with the rows."""
