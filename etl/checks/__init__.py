"""Checking the rows that were read, and matching their names and clocks."""
