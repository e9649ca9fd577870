"""One module for each transcript format, which declares it as a `Format`."""
