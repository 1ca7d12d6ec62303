"""What MLproject calls. Python puts this folder first on its path, so the checkout's own source runs."""

from cohortlock.cli import main

if __name__ == "__main__":
    main()
