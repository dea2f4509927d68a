"""How the model treats groups of people. docs/fairness.md gives the methods."""
