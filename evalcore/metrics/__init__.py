"""The catalogue of metrics, and the kinds that its entries come in."""
