"""Every contest, by name."""

from capsnet.experiments import earlier, fair

CONTESTS = fair.CONTESTS | earlier.CONTESTS
