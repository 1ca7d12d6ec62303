"""cohortlock beside plain scikit-learn and pandas: same cores, same folds, same answers. Run it on an idle machine.

python benchmarks/speed.py [audits] [estimator] [scaling] [runs] [commands] [readers]

Where the whole job would take minutes, a share of the permutations is timed and scaled to 500.
"""

import sys

import speed_audits
import speed_commands
import speed_readers

PARTS = {
    "audits": speed_audits.audits,
    "estimator": speed_audits.estimator,
    "scaling": speed_audits.scaling,
    "runs": speed_commands.whole_runs,
    "commands": speed_commands.commands,
    "readers": speed_readers.readers,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
