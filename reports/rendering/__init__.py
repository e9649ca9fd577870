"""What all pages share: templates, the look of charts, and how names and times read."""
