"""The catalogue of metrics, and the summaries of the rows that they are functions of."""
