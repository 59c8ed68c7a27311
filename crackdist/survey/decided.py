"""Bringing the tables up to the decisions between two runs. Neither the photos nor the model is needed."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from crackdist.pipeline.severity import SeverityScheme
from crackdist.storage import Location
from crackdist.store.decisions import Action, DecisionLog, action_names, names_fingerprint
from crackdist.store.grading import Grader, chosen_scale
from crackdist.store.ownership import FolderBusy, Owner, own
from crackdist.store.results import PAGE_FILE, SUMMARY_FILE, read_summary, read_versioned_json
from crackdist.store.schemas import FORMAT_VERSION
from crackdist.store.stale_exports import mark_exports_stale, stale_exports
from crackdist.store.state import STATE_FILE, require_state
from crackdist.store.summary import Summary
from crackdist.store.tables import Tables
from crackdist.survey.merge import Merge
from crackdist.survey.regrade import regrade
from crackdist.survey.totals import add_table_totals
from crackdist.survey.upgrade import upgrade_folder

_LONGEST_WAIT_S = 600


def has_unapplied_decisions(result: Location) -> bool:
    summary = read_summary(result, amid_review=True)
    return summary.applying_decisions or summary.decisions_hash != names_fingerprint(action_names(result))


def is_earlier_format(result: Location) -> bool:
    return require_state(result).format_version < FORMAT_VERSION


@contextmanager
def own_after_review(result: Location) -> Iterator[Owner]:
    """A review holds the folder only for moments, so it is waited for. A run of `inspect` is not."""
    deadline = time.monotonic() + _LONGEST_WAIT_S
    with ExitStack() as stack:
        while True:
            try:
                owner = stack.enter_context(own(result))
                break
            except FolderBusy:
                is_run = (read_versioned_json(result / SUMMARY_FILE) or {}).get("status") == "running"
                if is_run or not action_names(result) or time.monotonic() > deadline:
                    raise
        yield owner


def apply_to_tables(
    result: Location, write_report: Callable[[Location], object], known: Mapping[str, Action] = {}
) -> Summary:
    """Also finishes what a kill cut short. Refuses a folder whose last run has not finished."""
    with own_after_review(result) as owner:
        summary, state = read_summary(result, amid_review=True), require_state(result)
        log = DecisionLog(result, known)

        def write_summary(is_done: bool) -> None:
            summary.applying_decisions, summary.tables_agree = not is_done, is_done
            owner.write(result / SUMMARY_FILE, summary.model_dump_json(indent=2).encode())

        if state.format_version < FORMAT_VERSION:
            state = upgrade_folder(result, state, Location(state.source), owner)
            summary.format_version = FORMAT_VERSION
        was_cut_short, since = summary.applying_decisions, state.unfinished_since
        was_finished = state.latest_run == state.latest_finished_run
        write_summary(is_done=False)
        state.latest_run = state.next_run()
        owner.write(result / STATE_FILE, state.as_bytes())

        tables = Tables(result, owner)
        grader = Grader(chosen_scale, SeverityScheme.model_validate(summary.settings["severity"]), log)
        merge = Merge(tables, owner, grader, summary.settings.get("merge", False))
        merge.lend_scales()
        tables.publish(since, grader)
        decided = [
            path
            for path, photo in tables.index.items()
            if photo["decisions_hash"] != log.photo_fingerprint(photo["file_hash"])
            or photo["scale_source"] in (None, "neighbour")  # a scale from review passes along links
        ]
        if regrade(tables, grader, state.latest_run, decided) or was_cut_short:
            mark_exports_stale(result)
        add_table_totals(summary, tables.index)
        merge.publish(summary, lambda photo: photo["element"])
        summary.decisions_hash, summary.reviewers = log.fingerprint, log.reviewers
        summary.stale_exports = stale_exports(result)
        write_summary(is_done=True)
        if (result / PAGE_FILE).exists():
            write_report(result)
        if was_finished:
            state.latest_finished_run = state.latest_run
            owner.write(result / STATE_FILE, state.as_bytes())
    return summary
