"""Controls that change something."""
