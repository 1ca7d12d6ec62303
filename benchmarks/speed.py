"""cohortlock beside plain scikit-learn and pandas: same cores, same folds, same answers. Run it on an idle machine.

python benchmarks/speed.py [audits] [estimator] [runs] [steps] [memory] [commands] [readers]

The peer would take up to an hour, so a share of its permutations is timed and scaled to 500.
"""

import sys

import speed_audits
import speed_commands
import speed_readers

PARTS = {
    "audits": speed_audits.audits,
    "estimator": speed_audits.estimator,
    "runs": speed_commands.whole_runs,
    "steps": speed_commands.steps,
    "memory": speed_commands.memory,
    "commands": speed_commands.commands,
    "readers": speed_readers.readers,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
