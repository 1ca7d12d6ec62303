"""What MLproject calls. Python puts this folder first on its path, so the checkout's own source runs."""

from cohortlock.cli import main
from cohortlock.tracking.stray_run import bin_it_afterwards

if __name__ == "__main__":
    waiting = bin_it_afterwards()
    main()
