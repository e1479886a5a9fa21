"""Report the CSV files that differ between two folders: compare_tables.py EXPECTED ACTUAL [--tolerance X]."""

import argparse
from pathlib import Path

import pandas as pd
from pandas.testing import assert_frame_equal


def difference(expected: Path, actual: Path, tolerance: float) -> str | None:
    """How two tables differ, or None if they agree."""
    for path in (expected, actual):
        if not path.exists():
            return f"missing from {path.parent}"
    old, new = (pd.read_csv(path).drop(columns="versions", errors="ignore") for path in (expected, actual))
    try:
        assert_frame_equal(old, new, check_dtype=False, rtol=tolerance, atol=tolerance, check_exact=False)
    except AssertionError as fault:
        return "; ".join(line[:120] for line in str(fault).splitlines() if line and not line.startswith("[index]"))
    return None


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
