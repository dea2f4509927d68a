"""Small pieces that know nothing of predictions."""
