"""The ways to search for suggestions. Each is a function from a `Search` to its suggestions."""
