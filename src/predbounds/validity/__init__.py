"""The signs that an assumption of a bound fails, and the seeds that make a split random."""
