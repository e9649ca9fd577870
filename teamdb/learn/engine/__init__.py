"""Running many trainings at once, on cores, GPUs or a cluster."""
