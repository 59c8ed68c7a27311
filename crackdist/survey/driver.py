"""The order of a run: take the folder, finish what a killed run left, plan, inspect, publish, report."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from crackdist.errors import CrackdistError, InputError
from crackdist.execution.engines import Engine
from crackdist.execution.job import Batch, Job, Task, make_batches
from crackdist.models.files import read_model
from crackdist.segment.loading import prepare_model
from crackdist.storage import Location
from crackdist.store.grading import Grader
from crackdist.store.maps import remove_unused_maps
from crackdist.store.ownership import Owner, own
from crackdist.store.pictures import remove_unused_pictures
from crackdist.store.results import PAGE_FILE, SUMMARY_FILE
from crackdist.store.schemas import FORMAT_VERSION
from crackdist.store.settings import choose_options, make_settings
from crackdist.store.state import STATE_FILE, state_for
from crackdist.store.summary import ModelFacts, Summary, Throughput
from crackdist.store.tables import MASKS_FOLDER, Published, Tables
from crackdist.survey.discovery import Source, add_masks, find_photos
from crackdist.survey.plan import describe_tasks, plan_work
from crackdist.survey.progress import progress_display
from crackdist.survey.regrade import regrade
from crackdist.survey.scales import Scales, open_scale_table
from crackdist.survey.totals import add_totals
from crackdist.survey.upgrade import upgrade_folder
from crackdist.text import as_text


@dataclass
class Request:
    """The arguments of `crackdist.inspect`, and when it was called."""

    photos: Location
    result: Location
    given: dict[str, Any]
    forget: Sequence[str]
    retry_failed: bool
    source_moved: bool
    open_engine: Callable[[list[Batch]], contextlib.AbstractContextManager[Engine]]
    write_report: Callable[[Location], object]
    progress: bool
    clock_start: float


def run_survey(request: Request) -> Summary:
    source = find_photos(request.photos, request.result)
    with own(request.result) as owner:
        return _Run(request, source, owner).finish()


class _Run:
    def __init__(self, request: Request, source: Source, owner: Owner) -> None:
        """Checks every input, and changes nothing: a mistyped option is not remembered."""
        self._request, self._source, self._owner, self._result = request, source, owner, request.result
        self._before = state_for(self._result, as_text(str(source.root)), request.source_moved)
        options = choose_options(self._before.settings, request.given, request.forget)
        self._settings = make_settings(options)
        self._model = read_model(self._settings.model)
        if self._settings.use_masks:
            add_masks(source, self._masks_folder(Location(self._settings.use_masks)))
        table = open_scale_table(self._settings.scale_table, source.photos, source.root)
        self._scales = Scales(self._settings, table)
        self._grader = Grader(self._scales.of, self._settings.severity)
        self._state = self._before.model_copy(
            update={
                "format_version": FORMAT_VERSION,
                "settings": options,
                "latest_run": self._before.next_run(),
            }
        )
        measuring = self._settings.measure.for_model(self._model.info.min_doubtful_length_px)
        in_force = self._settings.model_copy(update={"measure": measuring})
        self._summary = Summary(
            source=self._state.source,
            out=as_text(str(self._result)),
            started_at=self._state.latest_run,
            model=ModelFacts(
                name=self._model.name, fingerprint=self._model.fingerprint, terms=self._model.info.terms
            ),
            settings=in_force.model_dump(mode="json"),
            remembered={name: value for name, value in options.items() if request.given.get(name) is None},
            unmatched_scale_rows=table.unmatched_rows,
        )

    def finish(self) -> Summary:
        try:
            if self._before.format_version < FORMAT_VERSION:
                self._write_summary()
                upgrade_folder(self._result, self._before, self._source.root, self._owner)
            self._owner.write(self._result / STATE_FILE, self._state.as_bytes())
            self._write_summary()
            self._bring_up_to_date()
        except Exception as error:
            with contextlib.suppress(CrackdistError):  # the disk may be full, or the folder lost
                self._write_summary(status="failed", error=as_text(str(error)))
            raise
        self._state.latest_finished_run = self._state.latest_run
        self._owner.write(self._result / STATE_FILE, self._state.as_bytes())
        return self._summary

    def _bring_up_to_date(self) -> None:
        result, request = self._result, self._request
        tables = Tables(result, self._owner)
        tables.publish(self._before.unfinished_since, self._grader)

        tasks = describe_tasks(self._source, self._settings, self._model.fingerprint, self._scales)
        plan = plan_work(tasks, tables, self._source.root, self._settings, self._scales, request.retry_failed)
        tables.amend(plan.touched)
        published = Published()
        if plan.tasks:
            self._inspect(plan.tasks)
            published = tables.publish(self._state.latest_run, self._grader)
            if missing := [task.path for task in plan.tasks if task.path not in published.paths]:
                raise CrackdistError(f"{len(missing)} photos got no row, such as {missing[0]}. Run again.")
        regraded = regrade(tables, self._grader, self._state.latest_run)
        # Of a worker that was killed in this run, or of a run that was cut short.
        may_have_leftovers = plan.tasks or self._before.latest_run != self._before.latest_finished_run
        if may_have_leftovers:
            tables.remove_half_written_files()
        add_totals(self._summary, self._source, tables.index, published, self._before.unfinished_since)

        self._summary.counts.regraded = len(regraded)

        page = result / PAGE_FILE
        self._write_summary(
            status="complete",
            complete=True,
            finished_at=datetime.now(UTC),
            report=as_text(str(page)) if self._settings.report else None,
        )
        if self._settings.report or page.exists():  # a run without a report leaves no stale one
            request.write_report(result)
        if may_have_leftovers:
            self._owner.confirm()
            remove_unused_maps(result, tables.index.values())
            remove_unused_pictures(result, (row["pictures"] for row in tables.index.values()))

    def _inspect(self, tasks: list[Task]) -> None:
        request, batches = self._request, make_batches(tasks)
        done = failed = pixels = 0
        with request.open_engine(batches) as engine:
            model = None if all(task.mask for task in tasks) else prepare_model(self._model, engine.device)
            job = Job(self._source.root, self._result, self._state.latest_run, self._settings, model)
            title = f"Inspecting ({engine.name}, {engine.workers} × {engine.device})"
            with (
                progress_display(len(tasks), title, request.progress) as show,
                contextlib.closing(engine.run(job, batches)) as outcomes,
            ):
                for outcome in outcomes:
                    done, failed, pixels = (
                        done + outcome.photos,
                        failed + outcome.failed,
                        pixels + outcome.pixels,
                    )
                    show(done, failed)
        seconds = time.monotonic() - request.clock_start
        self._summary.throughput = Throughput(
            engine=engine.name,
            device=engine.device,
            workers=engine.workers,
            seconds=round(seconds, 2),
            photos_per_second=round(done / seconds, 4),
            megapixels_per_second=round(pixels / 1e6 / seconds, 4),
        )

    def _masks_folder(self, folder: Location) -> Location:
        if folder.path_below(self._result / MASKS_FOLDER) is not None:
            raise InputError(
                f"Runs overwrite and remove the files in {self._result / MASKS_FOLDER}, so corrections there "
                "would be lost. Copy the corrected masks to a folder of their own, for --use-masks."
            )
        return folder

    def _write_summary(self, **changes: Any) -> None:
        self._summary = self._summary.model_copy(update=changes)
        self._owner.write(self._result / SUMMARY_FILE, self._summary.model_dump_json(indent=2).encode())
