"""Where a labelled folder keeps its photos, labels and splits."""
