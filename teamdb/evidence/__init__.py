"""Statistical tests. Teams are the unit of evidence: a study of 15 teams has 15 observations, however long it is."""

ALPHA = 0.05
