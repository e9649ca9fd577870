"""The `teamdb` command. Each module is a thin skin on one call of the Python API, which it imports only when run."""
