"""File → table → column roles → predictions. All input is checked here."""
