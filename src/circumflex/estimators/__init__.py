"""Our splitters, selectors and tuned models, under the conventions of scikit-learn."""
