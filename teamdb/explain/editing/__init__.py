"""Editing one segment, and scoring the edits against a goal. It works on tensors alone."""
