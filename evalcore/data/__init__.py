"""Tables, the roles of their columns, and the user's view of them."""
