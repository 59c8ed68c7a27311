"""`crackdist review`. The folder has another name than the function, which it would hide."""
