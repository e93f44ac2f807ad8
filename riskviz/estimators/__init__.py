"""scikit-learn estimators on the compiled loops."""
