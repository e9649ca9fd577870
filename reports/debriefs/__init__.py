"""A recording's debrief."""
