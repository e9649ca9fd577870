"""Training under the protocol, and judging the predictions for teams that were held out."""
