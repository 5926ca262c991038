"""From raw outputs to scores: per prediction, per scenario, per dimension and overall."""

# Raise it with any change that moves a score. A board ranks the runs of one scoring version.
SCORING_VERSION = 1
