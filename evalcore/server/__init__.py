"""What stands round the app: the request guard, and who is asking."""
