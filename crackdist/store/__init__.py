"""A result folder: its schemas, journal, publishing and ownership."""
