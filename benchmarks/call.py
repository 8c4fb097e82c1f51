"""`python -m benchmarks.call FILE`: time the pickled call in FILE, and leave the times and its result there."""

import pickle
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    file, times = Path(sys.argv[1]), []
    data = file.read_bytes()
    start = time.perf_counter()
    work, repeats = pickle.loads(data)  # imports what the call needs
    del data
    for _ in range(1 + repeats):
        result = work()
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
    file.write_bytes(pickle.dumps((times, result)))
