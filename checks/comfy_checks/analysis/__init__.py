"""What follows from a snapshot and the tables: which builds fit, and what the packages ask of each other."""
