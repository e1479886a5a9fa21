"""Report the CSV files that differ between two folders: compare_tables.py EXPECTED ACTUAL [--tolerance X]."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd


def difference(expected: Path, actual: Path, tolerance: float) -> str | None:
    """How two tables differ, or None if they agree."""
    for path in (expected, actual):
        if not path.exists():
            return f"missing from {path.parent}"
    old, new = pd.read_csv(expected), pd.read_csv(actual)
    if old.shape != new.shape or list(old) != list(new):
        return f"rows or columns differ: {old.shape} became {new.shape}"
    faults = []
    for name in old:
        a, b = old[name], new[name]
        if a.dtype.kind in "if" and b.dtype.kind in "if":
            same = np.isclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True)
        else:
            same = ((a == b) | (a.isna() & b.isna())).to_numpy()
        if not same.all():
            row = int(same.argmin())
            faults.append(f"{name!r} in {(~same).sum()} rows (line {row + 2}: {a[row]} became {b[row]})")
    return "; ".join(faults) or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path)
    parser.add_argument("actual", type=Path)
    parser.add_argument("--tolerance", type=float, default=1e-4, help="absolute and relative (default: 1e-4)")
    args = parser.parse_args()
    names = sorted({path.name for folder in (args.expected, args.actual) for path in folder.glob("*.csv")})
    faults = {
        name: fault for name in names if (fault := difference(args.expected / name, args.actual / name, args.tolerance))
    }
    for name, fault in faults.items():
        print(f"{name}: {fault}")
    print(f"{len(names) - len(faults)} of {len(names)} tables agree within {args.tolerance:g}.")
    return int(bool(faults) or not names)


if __name__ == "__main__":
    raise SystemExit(main())
