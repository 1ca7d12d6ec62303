"""`python -m cohortlock`."""

from cohortlock.cli import main

if __name__ == "__main__":
    main()
