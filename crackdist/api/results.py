"""`crackdist.write_report` and `crackdist.export`. Both first apply decisions that the tables lack."""

from crackdist.exports import formats
from crackdist.exports.outcome import Export
from crackdist.report import page
from crackdist.storage import Location, PathLike
from crackdist.survey.decided import apply_to_tables, has_unapplied_decisions


def write_report(result_dir: PathLike | Location) -> Location:
    """Write the report of a result folder, and return its page. It needs no photos."""
    return page.write_page(with_decisions_applied(result_dir)).file


def export(result_dir: PathLike | Location, format: str = "csv") -> Export:
    """Write files of one format, such as `csv`, into the result folder's `export` folder."""
    return formats.export(with_decisions_applied(result_dir), format)


def with_decisions_applied(result_dir: PathLike | Location) -> Location:
    result = Location.parse(result_dir)
    if has_unapplied_decisions(result):
        apply_to_tables(result, page.write_page)
    return result
