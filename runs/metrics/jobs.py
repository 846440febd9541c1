from runs.metrics import tallies
from swarmstudio.jobs.registry import periodic

periodic("metrics.merge", seconds=10)(tallies.merge)
