"""What the user says of the rows: the roles of the columns, the split, the costs and the words."""
