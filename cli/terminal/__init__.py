"""What all commands share: options, messages, and the printing of answers and rows."""
