"""What one browser tab has open."""
