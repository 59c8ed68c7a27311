"""The HTML report, its pictures and the exports."""
