"""What all readers share: a study's settings, its files as text, and the tables that they fill."""
