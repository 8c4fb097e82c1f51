"""`python -m benchmarks [TOPIC...]`: time the features, beside their peers where those are installed."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER, NoReferenceDataError, Timing


def main():
    sources = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    topics = [source.stem for source in sources if "\ndef measure(" in source.read_text()]
    if unknown := set(sys.argv[1:]) - set(topics):
        sys.exit(f"no topic {', '.join(unknown)}; choose from {', '.join(topics)}")
    for topic in sys.argv[1:] or topics:
        print(f"\n## {topic}\n\n{HEADER}")
        try:
            for timing in import_module(f"benchmarks.{topic}").measure():
                print(timing.row(), flush=True)
        except NoReferenceDataError as error:
            print(Timing("Skipped", note=str(error)).row())


if __name__ == "__main__":
    main()
