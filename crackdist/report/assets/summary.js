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
  { title: "Advice", cell: ({ fault }) => fault.advice, key: ({ fault }) => [0, fault.name], ascending: true },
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

function showFindings() {
  const ok = photos.filter((photo) => photo.status === "ok");
  const cracked = ok.filter((photo) => photo.crack_count);
  const figures = [
    ["Photos inspected", whole(ok.length)],
    ["With cracks", whole(cracked.length)],
    ["Cracks", whole(survey.elements.reduce((sum, element) => sum + element.defect_count, 0))],
    widestFact(cracked),
  ];
  byId("key-figures").append(...factItems(figures));
  byId("grade-counts").append(html("span", { class: "quiet" }, "Photos by worst crack:"));
  for (const grade of Object.keys(GRADE_NAMES)) {
    const count = photos.filter((photo) => photo.grade === grade).length;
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
