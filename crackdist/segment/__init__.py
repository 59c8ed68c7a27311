"""Photo to crack probabilities: tiles and back ends."""
