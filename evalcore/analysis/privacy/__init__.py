"""What the reader of a link or a report may see."""
