"""``python -m pkexamples`` prints the course's worked examples."""

from pkexamples.worked_examples import report

if __name__ == "__main__":
    print(report())
