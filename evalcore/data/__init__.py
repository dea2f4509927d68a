"""The roles of the columns, and the user's view of the rows."""
