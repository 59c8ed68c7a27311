"""One photo to its cracks, and their grades. Nothing here reads or writes a file."""
