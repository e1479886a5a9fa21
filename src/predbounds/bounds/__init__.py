"""Numbers in, Certificate out. Needs only NumPy and scipy.special."""
