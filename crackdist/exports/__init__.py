"""Result tables as files for spreadsheets, GIS and CAD. `crackdist.export` is the function's name."""
