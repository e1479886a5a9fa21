"""scikit-learn estimators that certify themselves, and protocols that certify any other."""
