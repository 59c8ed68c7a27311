"""Photo to photo: which show the same place, and where. Nothing here reads or writes a file."""
