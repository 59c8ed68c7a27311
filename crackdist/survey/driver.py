"""The order of a run: take the folder, finish what a killed run left, plan, inspect, publish, report."""

import contextlib
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from crackdist.defects.linking import Spread
from crackdist.errors import CrackdistError, InputError
from crackdist.execution.engines import Engine
from crackdist.execution.job import Batch, Job, Task
from crackdist.execution.worker import Outcome
from crackdist.models.files import read_model
from crackdist.segment.loading import prepare_model
from crackdist.storage import UNKNOWN_VERSION, Location
from crackdist.store.bindings import Bindings
from crackdist.store.decisions import DecisionLog
from crackdist.store.features import remove_unused_features
from crackdist.store.grading import Grader
from crackdist.store.maps import remove_unused_maps
from crackdist.store.ownership import Owner
from crackdist.store.pictures import remove_unused_pictures
from crackdist.store.results import PAGE_FILE, SUMMARY_FILE, read_table
from crackdist.store.schemas import FORMAT_VERSION, Row
from crackdist.store.settings import choose_options, forgotten_names, make_settings
from crackdist.store.stale_exports import mark_exports_stale, stale_exports
from crackdist.store.state import STATE_FILE, state_for
from crackdist.store.summary import ModelFacts, Summary, Throughput
from crackdist.store.tables import MASKS_FOLDER, Published, Tables
from crackdist.store.windows import remove_unused_windows
from crackdist.survey.contents import Contents
from crackdist.survey.decided import own_after_review
from crackdist.survey.discovery import Source, find_photos
from crackdist.survey.merge import Merge
from crackdist.survey.mosaics import plan_rounds
from crackdist.survey.plan import describe_tasks, plan_work
from crackdist.survey.presence import Departures, accept_gone, find_moves, moved_entries
from crackdist.survey.progress import progress_display
from crackdist.survey.regrade import regrade
from crackdist.survey.scales import Scales, open_scale_table
from crackdist.survey.supplied_masks import add_masks, bind_masks, drop_stale_masks, follow_moved_photos
from crackdist.survey.totals import add_totals
from crackdist.survey.upgrade import upgrade_folder
from crackdist.text import as_text
from crackdist.wording import counted

_WITNESS_COUNT = 8


@dataclass
class Request:
    """The arguments of `crackdist.inspect`, and when it was called."""

    photos: Location
    result: Location
    given: dict[str, Any]
    forget: Sequence[str]
    retry_failed: bool
    source_moved: bool
    prune: bool
    folders_gone: Sequence[str]
    open_engine: Callable[[list[Batch]], contextlib.AbstractContextManager[Engine]]
    spread: Spread
    write_report: Callable[[Location], object]
    progress: bool
    clock_start: float


def run_survey(request: Request) -> Summary:
    source = find_photos(request.photos, request.result)
    with own_after_review(request.result) as owner:
        return _Run(request, source, owner).finish()


def _as_exported(photos: dict[str, Row]) -> set[tuple[str, datetime, bool]]:
    return {(path, row["inspected_at"], row["in_source"]) for path, row in photos.items()}


def _in_rounds(engine: Engine, job: Job, rounds: list[list[Batch]]) -> Generator[Outcome]:
    for batches in rounds:
        yield from engine.run(job, batches)


class _Run:
    def __init__(self, request: Request, source: Source, owner: Owner) -> None:
        """Checks every input, and remembers none: an option may be mistyped."""
        self._request, self._source, self._owner, self._result = request, source, owner, request.result
        self._before = state_for(self._result, as_text(str(source.root)), request.source_moved)
        options = choose_options(self._before.settings, request.given, request.forget)
        self._settings = settings = make_settings(options)
        self._model = read_model(settings.model).at_threshold(settings.threshold)
        if settings.use_masks:
            add_masks(source, self._masks_folder(Location(settings.use_masks)))
        if self._before.format_version < FORMAT_VERSION:
            self._before = upgrade_folder(self._result, self._before, source.root, owner)
        self._bindings = bindings = Bindings.read(self._result)
        self._forgotten = forgotten_names(request.forget)
        stored_paths = read_table(self._result, "photos", ["path"])["path"].to_pylist()
        accept_gone(request.folders_gone, stored_paths, bindings)
        table = open_scale_table(settings.scale_table, source.root, source.photos, stored_paths, bindings)
        self._scales = Scales(settings, table, bindings, request.given, self._forgotten)
        self._grader = Grader(self._scales.of, settings.severity, DecisionLog(self._result))
        self._state = self._before.model_copy(
            update={"settings": options, "latest_run": self._before.next_run()}
        )
        measuring = settings.measure.for_model(self._model.info.min_doubtful_length_px)
        self._summary = Summary(
            source=self._state.source,
            out=as_text(str(self._result)),
            started_at=self._state.latest_run,
            model=ModelFacts(
                name=self._model.name, fingerprint=self._model.fingerprint, terms=self._model.info.terms
            ),
            settings=settings.model_copy(update={"measure": measuring}).model_dump(mode="json"),
            remembered={name: value for name, value in options.items() if request.given.get(name) is None},
            decisions_hash=self._grader.decisions.fingerprint,
            reviewers=self._grader.decisions.reviewers,
            unmatched_scale_rows=table.unmatched_rows,
        )

    def finish(self) -> Summary:
        result, run = self._result, self._state.latest_run
        self._owner.write(result / STATE_FILE, self._state.as_bytes())
        self._bindings.write(result, self._owner)
        self._write_summary()
        self._tables = tables = Tables(result, self._owner)
        rows_before = dict(tables.index)
        self._merge = merge = Merge(tables, self._owner, self._grader, self._settings.merge)
        merge.lend_scales()
        tables.publish(self._before.unfinished_since, self._grader)

        photos = Contents("file", self._source.root, self._source.photos, tables.index)
        moves = self._follow_moves(photos)
        published = self._find_and_measure(photos)
        pruned_count = self._settle_departures()
        merge.lend_scales()
        regraded = regrade(tables, self._grader, run, tables.index)
        was_cut_short = self._before.latest_run != self._before.latest_finished_run

        add_totals(
            self._summary, self._source, rows_before, tables.index, published, self._before.unfinished_since
        )
        merge.publish(self._summary, self._scales.element)
        if was_cut_short or _as_exported(rows_before) != _as_exported(tables.index):
            mark_exports_stale(result)
        counts = self._summary.counts
        counts.regraded, counts.moved, counts.pruned = len(regraded), len(moves), pruned_count
        self._write_summary(tables_agree=True, stale_exports=stale_exports(result))
        page = result / PAGE_FILE
        if self._settings.report or page.exists():  # a run without a report leaves no stale one
            self._request.write_report(result)
        # Also of a worker that was killed in this run, or of a run that was cut short.
        if published.paths or moves or pruned_count or was_cut_short:
            self._remove_leftovers()
        self._write_summary(
            status="complete",
            complete=True,
            finished_at=datetime.now(UTC),
            report=as_text(str(page)) if self._settings.report else None,
        )
        self._state.latest_finished_run = run
        self._owner.write(result / STATE_FILE, self._state.as_bytes())
        return self._summary

    def _follow_moves(self, photos: Contents) -> dict[str, str]:
        tables = self._tables
        if "use_masks" in self._forgotten:
            self._bindings.masks.clear()
        else:
            bind_masks(self._bindings, tables.index)
        moves = find_moves(self._source, tables.index, photos)
        self._scales.follow(moves)
        self._bindings.write(self._result, self._owner)
        tables.commit(moved_entries(moves, self._source, tables), self._state.latest_run, self._grader)
        return moves

    def _find_and_measure(self, photos: Contents) -> Published:
        tables, source, settings, scales = self._tables, self._source, self._settings, self._scales
        files = [photos]
        if settings.use_masks:
            files.append(Contents("mask", Location(settings.use_masks), source.masks, tables.index))
            drop_stale_masks(source, self._bindings, *files)
            follow_moved_photos(source, self._bindings, *files)
        tasks = describe_tasks(source, tables.index, settings, self._model.fingerprint, scales)
        plan = plan_work(tasks, tables, settings, scales, files, self._request.retry_failed)
        tables.amend(plan.touched)
        new_facts = self._inspect(plan.tasks) if plan.tasks else {}

        stored_facts = {path: row["scale_facts"] for path, row in tables.index.items() if row["scale_facts"]}
        scales.assign_given(stored_facts | new_facts)
        self._bindings.write(self._result, self._owner)
        self._summary.scale_remark, self._summary.scale_refused = scales.remark, scales.is_refused
        self._summary.camera_scales = {
            camera: each.model_dump(exclude_none=True)
            for camera, each in self._bindings.camera_scales.items()
        }
        self._merge.link(source, self._state.latest_run, self._request.spread)
        published = tables.publish(self._state.latest_run, self._grader)
        if missing := [task.path for task in plan.tasks if task.path not in published.paths]:
            raise CrackdistError(f"{len(missing)} photos got no row, such as {missing[0]}. Run again.")
        return published

    def _settle_departures(self) -> int:
        """Returns how many were pruned."""
        tables = self._tables
        departures = Departures(self._source, tables.index, self._bindings)
        self._summary.missing_folders = departures.missing_folders
        pruned = departures.prunable - departures.moved if self._request.prune else set()
        self._bindings.write(self._result, self._owner)
        tables.remove(sorted(departures.moved | pruned), self._state.latest_run)
        in_source = {path: path not in departures.paths for path in tables.index}
        tables.amend(
            {
                path: {"in_source": now}
                for path, now in in_source.items()
                if tables.index[path]["in_source"] != now
            }
        )
        return len(pruned)

    def _remove_leftovers(self) -> None:
        self._tables.remove_half_written_files()
        self._owner.confirm()
        remove_unused_maps(self._result, self._tables.index.values())
        remove_unused_features(self._result, (row["file_hash"] for row in self._tables.index.values()))
        pictures = self._tables.pictures_in_use()
        remove_unused_pictures(self._result, pictures)
        remove_unused_windows(self._result, self._tables.index.values(), pictures)

    def _inspect(self, tasks: list[Task]) -> dict[str, str]:
        """Returns the photos' `scale_facts`."""
        scale_facts: dict[str, str] = {}
        listed = [file for file in self._source.photos.values() if file.version != UNKNOWN_VERSION]
        witnesses = tuple(listed[:: len(listed) // _WITNESS_COUNT + 1])
        request = self._request
        rounds = plan_rounds(tasks, self._source.root, self._result, self._model.info, self._settings.report)
        window_count = sum(bool(batch.window) for batch in rounds[0])
        done = failed = pixels = windows_done = 0
        with request.open_engine(max(rounds, key=len)) as engine:
            model = None if all(task.mask for task in tasks) else prepare_model(self._model, engine.device)
            job = Job(
                self._source.root, self._result, self._state.latest_run, self._settings, model, witnesses
            )
            title = f"Inspecting ({engine.name}, {engine.workers} × {engine.device})"
            if window_count:
                title += f", counting {counted(window_count, 'window')} of mosaics"
            with (
                progress_display(len(tasks) + window_count, title, request.progress) as show,
                contextlib.closing(_in_rounds(engine, job, rounds)) as outcomes,
            ):
                for outcome in outcomes:
                    done, failed, pixels = (
                        done + outcome.photos,
                        failed + outcome.failed,
                        pixels + outcome.pixels,
                    )
                    scale_facts |= outcome.scale_facts
                    windows_done += outcome.windows
                    show(done + windows_done, failed)
        seconds = time.monotonic() - request.clock_start
        self._summary.throughput = Throughput(
            engine=engine.name,
            device=engine.device,
            workers=engine.workers,
            seconds=round(seconds, 2),
            photos_per_second=round(done / seconds, 4),
            megapixels_per_second=round(pixels / 1e6 / seconds, 4),
        )
        return scale_facts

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
