"""The commands beside their peers, as whole processes. Run: python tests/benchmarks/bench_commands.py"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000
REPEATS = 7


def seconds(arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def race(name, command, peer, target):
    """The two take turns, and each keeps its best time, so that a busy machine treats them alike."""
    times = [(seconds(["-m", "predbounds", *command]), seconds(["-c", peer])) for _ in range(REPEATS)]
    ours, theirs = np.min(times, axis=0)
    print(f"{name:<42} {ours:5.2f} s against {theirs:5.2f} s: {ours / theirs:4.2f}x (target {target}x)")


def main():
    rng = np.random.default_rng(0)
    classes = np.array(["cat", "dog", "bird", "fish"])
    truth = rng.choice(classes, ROWS)
    predicted = np.where(rng.random(ROWS) < 0.9, truth, rng.choice(classes, ROWS))
    table = pd.DataFrame({"truth": truth, "predicted": predicted})
    tables = {"2 columns": table, "4 columns": table.assign(id=range(ROWS), p=rng.random(ROWS).round(4))}

    race("bound / import scipy.special", ["bound", "7", "250"], "import scipy.special", 1.5)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "predictions.csv")
        for name, frame in tables.items():
            frame.to_csv(path, index=False)
            command = ["score", path, "--truth", "truth", "--predicted", "predicted"]
            race(
                f"score, 10^6 rows, {name} / read_csv",
                command,
                f"import pandas; pandas.read_csv({path!r})",
                2,
            )


if __name__ == "__main__":
    main()
