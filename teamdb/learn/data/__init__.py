"""What a model is given: graphs as tensors, their encoding, the outcomes to learn, and the settings."""
