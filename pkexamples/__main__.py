"""``python -m pkexamples`` prints the course's worked examples, or writes a patient's report."""

import sys

from pkexamples.reporting.command import main

if __name__ == "__main__":
    sys.exit(main())
