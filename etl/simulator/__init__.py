"""A simulated operating-room study whose ratings follow known causes. Nothing in it was observed."""
