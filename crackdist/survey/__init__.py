"""One photo to rows, and the store that keeps them."""
