// The parts of the page that describe the whole survey.

const failures = [
  ...survey.unreadable_folders.map(([folder, error]) => ({ path: `${folder}/`, error })),
  ...photos.filter((photo) => photo.grade === "failed"),
];
const FAILURE_COLUMNS = [
  NAME_COLUMN,
  {
    title: "Cause",
    class: "name",
    cell: (row) => row.error,
    key: (row) => [0, row.error ?? ""],
    ascending: true,
  },
];

const retakes = photos.filter((photo) => photo.fault);
const RETAKE_COLUMNS = [
  NAME_COLUMN,
  {
    title: "Advice",
    cell: ({ fault }) => fault.advice,
    key: ({ fault }) => [0, fault.name],
    ascending: true,
  },
];

function daysText(verb, name) {
  const days = [
    ...new Set(photos.filter((photo) => photo[name]).map((photo) => photo[name].slice(0, 10))),
  ].sort();
  return days.length > 1 ? `${verb} ${days[0]} to ${days.at(-1)}` : days.length ? `${verb} ${days[0]}` : null;
}

/** Pixels of different photos do not compare with millimetres, so photos with a scale come first. */
function widestFact(cracked) {
  if (!cracked.length) return ["Widest crack", NOT_KNOWN];
  const [widest] = sortedBy(cracked, { key: (photo) => figureKey(photo, "max_width") }, false);
  const isPartial = cracked.some((photo) => unitOf(photo) !== unitOf(widest));
  const label = isPartial ? "Widest with a scale" : "Widest crack";
  return [widest.hasLeft ? `${label} (photo left the source)` : label, maxWidthText(widest, widest)];
}

function reviewText(ok) {
  const total = (name) => ok.reduce((sum, photo) => sum + photo[name], 0);
  const { count, reviewed, shared } = defectsIn(ok);
  const [rejected, finished] = ["rejected_count", "wholly_reviewed"].map(total);
  if (!total("reviewed_count") && !rejected && !finished) return "Nothing here has been reviewed.";
  return (
    `Reviewed${shared.size ? " in every view" : ""}: ${whole(reviewed)} of ${counted(count, "crack")}. Rejected and left out: ${counted(rejected, "finding")}. ` +
    (total("doubtful_count") ? `Undecided: ${counted(total("doubtful_count"), "doubtful piece")}. ` : "") +
    `Searched for missed cracks: ${whole(finished)} of ${counted(ok.length, "photo")}.`
  );
}

/** Of the whole survey on screen, and of the listed photos on paper. */
function showFindings(covered = photos) {
  const ok = covered.filter((photo) => photo.status === "ok");
  const cracked = ok.filter((photo) => photo.crack_count);
  const figures = [
    ["Photos inspected", whole(ok.length)],
    ["With cracks", whole(cracked.length)],
    ["Cracks", whole(defectsIn(ok).count)],
    widestFact(cracked),
  ];
  byId("findings-title").textContent =
    covered.length < photos.length
      ? `Findings in ${whole(covered.length)} of ${counted(photos.length, "photo")}`
      : "Findings";
  byId("review-state").textContent = reviewText(ok);
  byId("grade-bar").replaceChildren();
  byId("key-figures").replaceChildren(...factItems(figures));
  byId("grade-counts").replaceChildren(html("span", { class: "quiet" }, "Photos by worst crack:"));
  for (const grade of Object.keys(GRADE_NAMES)) {
    const count = covered.filter((photo) => photo.grade === grade).length;
    if (!count) continue;
    byId("grade-bar").append(html("span", { class: `grade-${grade}`, style: `flex-grow: ${count}` }));
    byId("grade-counts").append(filled(gradeBadge(grade), {}, [" ", html("b", {}, whole(count))]));
  }
}

function showFailures() {
  if (!failures.length) {
    byId("failure-table").append(hint("None."));
    return;
  }
  const options = { label: "Failed photos", columns: FAILURE_COLUMNS, sortTitle: "Photo" };
  new ListTable(byId("failure-table"), options).setRows(failures);
}

function showRetakes() {
  byId("retakes").hidden = byId("retakes-link").hidden = !retakes.length;
  const options = { label: "Photos to take again", columns: RETAKE_COLUMNS, sortTitle: "Photo" };
  new ListTable(byId("retake-table"), options).setRows(retakes);
}

function showSummary() {
  const parts = [survey.source, daysText("taken", "taken_at"), daysText("inspected", "inspected_at")];
  byId("subtitle").textContent = parts.filter(Boolean).join(" · ");
  document.title += `: ${survey.source.split("/").at(-1)}`;
  showFindings();
  for (const { is_warning, headline, detail } of survey.notes) {
    const item = html("li", { class: is_warning ? "warning" : null }, html("b", {}, headline), " ", detail);
    byId(is_warning ? "warnings" : "cautions").append(item);
  }
  byId("warnings").parentNode.hidden = !byId("warnings").children.length;
  showRetakes();
  showFailures();
  byId("method-facts").append(...factItems([...survey.method, ["Reference", survey.reference]]));
  byId("setting-facts").append(...factItems(survey.settings));
}
