// Indexes are built in the background, and queries planned before they are ready would scan.
CALL db.awaitIndexes(300)
