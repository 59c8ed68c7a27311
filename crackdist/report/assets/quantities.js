// The schedule: metres of crack by element and grade, each crack counted once.

const STRETCH_GRADES = ["severe", "undetermined", "moderate", "low"];

const metresText = (lengthMm) => (lengthMm ? (lengthMm / 1000).toFixed(lengthMm < 10 ? 3 : 2) : NOT_KNOWN);
const elementName = (element) => (element === "." ? "Top folder" : element);

/** What an element's sums leave out. */
const quantityTags = (row) =>
  [
    row.unscaled_count && `${whole(row.unscaled_count)} with no scale`,
    row.doubtful_count && `${whole(row.doubtful_count)} doubtful`,
    row.retake_count && `${counted(row.retake_count, "photo")} to take again`,
  ]
    .filter(Boolean)
    .map((text) => html("span", { class: "tag" }, text));

function showQuantities() {
  const rows = survey.elements;
  const figure = (title, name, text) => ({ title, class: "number", cell: (row) => text(row[name]) });
  const areaText = (areaMm2) => (areaMm2 ? brief(Number((areaMm2 / 1e6).toPrecision(3))) : NOT_KNOWN);
  const columns = [
    { title: "Element", class: "name", cell: (row) => elementName(row.element) },
    figure("Photos", "photo_count", whole),
    figure("Cracks", "defect_count", whole),
    figure("Length, m", "length_mm", metresText),
    ...STRETCH_GRADES.map((grade) => figure(gradeBadge(grade), `length_${grade}_mm`, metresText)),
    figure("Networks, m²", "affected_area_mm2", areaText),
    { title: "Not in the lengths", cell: quantityTags },
  ];
  const table = plainTable(columns, rows);
  if (rows.length > 1) {
    const sum = (name) => [name, rows.reduce((total, row) => total + row[name], 0)];
    const totals = { ...Object.fromEntries(Object.keys(rows[0]).map(sum)), element: "All" };
    table.append(html("tfoot", {}, tableRow(columns, totals)));
  }
  byId("quantity-table").replaceChildren(table);
}
