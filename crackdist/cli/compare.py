"""`crackdist compare`."""

from typing import Annotated

import typer

from crackdist.wording import counted, printable, some


def compare(
    before: Annotated[str, typer.Argument(help="The result folder of the earlier visit.")],
    after: Annotated[str, typer.Argument(help="The result folder of the later visit.")],
    out: Annotated[str, typer.Option(help="A folder for the comparison, local or s3://.", metavar="DIR")],
    before_photos: Annotated[
        str | None, typer.Option(help="The earlier photos, if they have moved.", metavar="DIR")
    ] = None,
    after_photos: Annotated[
        str | None, typer.Option(help="The later photos, if they have moved.", metavar="DIR")
    ] = None,
) -> None:
    """Say which cracks are new, have grown or are gone, whatever the photos' names, pose and light."""
    from crackdist.api.compare import compare
    from crackdist.store.comparison import COMPARISON_FILE

    found = compare(before, after, out, before_photos=before_photos, after_photos=after_photos)
    kinds = ", ".join(f"{count:,} {change.replace('_', ' ')}" for change, count in found.counts.items())
    lines = [f"{counted(sum(found.counts.values()), 'crack')}: {kinds}."]
    if found.new_length_mm:
        lines.append(f"New length: {found.new_length_mm:,.0f} mm.")
    if found.unscaled_count:
        lines.append(
            f"No scale, so no millimetres, for the growth of {counted(found.unscaled_count, 'crack')}."
        )
    gaps = {
        "Not photographed again": found.not_photographed_again,
        "Photographed for the first time": found.first_photographed,
        "Gone or changed since they were inspected, so not checked": found.unreadable_photos,
    }
    lines += [f"{title}: {some(paths, COMPARISON_FILE)}" for title, paths in gaps.items() if paths]
    print(*map(printable, [*lines, f"Results: {found.out}", f"Report:  {found.report}"]), sep="\n")
    raise typer.Exit(found.exit_status)
