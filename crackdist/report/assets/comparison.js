// The page of a comparison: a list of cracks, and the chosen one in both visits, parted by a slider.

const comparison = JSON.parse(byId("report-data").textContent);
const CHANGE_NAMES = {
  new: "New",
  grown: "Grown",
  gone: "Gone",
  not_covered: "Not covered",
  unchanged: "Unchanged",
};

const changeBadge = ({ change }) => html("span", { class: `badge change-${change}` }, CHANGE_NAMES[change]);
const changeUnit = (row) => (row.length_mm == null ? "px" : "mm");
const changeFigure = (row, name) => row[`${name}_${changeUnit(row)}`];

function plusMinus(row, name, text) {
  const [value, error] = [name, `${name}_uncertainty`].map((each) => changeFigure(row, each));
  return value ? `${text(value)}\u00a0±\u00a0${text(error).replace("+", "")}\u00a0${changeUnit(row)}` : null;
}

const newLengthText = (row) => plusMinus(row, "new_length", whole);
const widthChangeText = (row) =>
  plusMinus(row, "width_change", (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`);

const figureColumn = (title, name, text) => ({
  title,
  class: "number",
  cell: (row) => text(row) ?? NOT_KNOWN,
  key: (row) => [changeUnit(row) === "px", changeFigure(row, name) ?? 0],
});

const CHANGE_COLUMNS = [
  { title: "Change", cell: changeBadge, key: (row) => [0, row.number], ascending: true },
  {
    title: "Photo",
    class: "name",
    cell: (row) => row.path ?? row.before_path,
    key: (row) => [0, row.path ?? row.before_path],
    ascending: true,
  },
  figureColumn("New length", "new_length", newLengthText),
  figureColumn("Width change", "width_change", widthChangeText),
];

function showTotals() {
  byId("subtitle").textContent = `${comparison.before} → ${comparison.after}`;
  const counts = Object.entries(comparison.counts).map(([change, count]) => [
    changeBadge({ change }),
    whole(count),
  ]);
  const { new_length_mm: lengthMm, unscaled_count: unscaled } = comparison;
  const newLength = unscaled && !lengthMm ? NOT_KNOWN : `${whole(lengthMm)} mm`;
  byId("key-figures").append(...factItems([...counts, ["New length", newLength]]));
  const examples = (paths) => `${paths.slice(0, 3).join(", ")}${paths.length > 3 ? " and more" : ""}.`;
  const gap = (paths, what) =>
    paths.length > 0 && [`${counted(paths.length, "photo")} ${what}:`, examples(paths)];
  const warnings = [
    gap(comparison.unreadable_photos, "could not be read again"),
    gap(comparison.not_photographed_again, "not taken again"),
    gap(comparison.first_photographed, "of places not seen before"),
    unscaled > 0 && [
      `No scale for ${counted(unscaled, "crack")} that grew.`,
      "The new length leaves them out.",
    ],
  ].filter(Boolean);
  const cautions = [
    ["Not covered does not mean repaired.", "The other visit has no photo that could have shown the crack."],
    [
      "A change within its ± is no finding.",
      "A stretch is new only where the earlier photo shows no dark line.",
    ],
  ];
  const item =
    (kind) =>
    ([headline, detail]) =>
      html("li", { class: kind }, html("b", {}, headline), " ", detail);
  byId("notes").append(...warnings.map(item("warning")), ...cautions.map(item(null)));
}

class ChangePane {
  constructor() {
    this.viewer = byId("viewer");
    this.curtain = svg("rect");
    this.divider = svg("line", { class: "divider" });
    this.zoom = new Zoom(this.viewer, byId("viewer-buttons"), { onPick() {}, onChange: () => this.part() });
    byId("slider").oninput = () => this.part();
    byId("overlay-switch").onchange = ({ target }) => this.viewer.classList.toggle("bare", !target.checked);
  }

  /** The earlier photo lies to the left of the slider's place in whatever is on view. */
  part() {
    const { x, y, width, height } = this.viewer.viewBox.baseVal;
    const share = byId("slider").value / 100;
    const at = x + width * share;
    const far = 20 * Math.max(width, height); // the frame may be wider than the view
    const right = share === 1 ? at + far : share === 0 ? at - far : at;
    filled(this.curtain, { x: right - 2 * far, y: y - far, width: 2 * far, height: 2 * far }, []);
    filled(this.divider, { x1: right, x2: right, y1: y - far, y2: y + far }, []);
  }

  async show(row) {
    this.row = row;
    const pictures = await loadFile(`pictures/${row.pictures}.js`);
    if (this.row !== row) return;
    const name = row.defect_id ? `Crack ${row.defect_id}` : `Earlier crack ${row.before_defect_id}`;
    byId("change-name").replaceChildren(name, changeBadge(row));
    byId("change-facts").replaceChildren(
      ...factItems([
        ["Before", row.before_path],
        ["After", row.path],
        ["Length", `${whole(changeFigure(row, "length"))} ${changeUnit(row)}`],
        ["New", newLengthText(row)],
        ["Width change", widthChangeText(row)],
        ["Severity", row.severity && gradeBadge(row.severity)],
        ["Earlier severity", row.before_severity && gradeBadge(row.before_severity)],
        ["Compared", `${percent(row.compared_share)} of its length`],
      ]),
    );
    const isPair = Boolean(pictures?.before && pictures.after);
    const problem = pictures
      ? "Only one visit has a picture of this place."
      : "The pictures' file is missing.";
    byId("change-messages").replaceChildren(...(isPair ? [] : [message(problem)]));
    byId("slider").disabled = !isPair;
    this.viewer.replaceChildren(...(pictures ? this.layers(row, pictures, isPair) : []));
    if (pictures) this.zoom.cover(pictures.box_xywh, 120);
  }

  layers(row, { before, after, lines, box_xywh: [x, y, width, height] }, isPair) {
    const box = { x: x - 0.5, y: y - 0.5, width, height, preserveAspectRatio: "none" };
    const image = (jpeg, more) =>
      jpeg && svg("image", { href: `data:image/jpeg;base64,${jpeg}`, ...box, ...more });
    const paths = Object.entries(lines[row.number]).map(([kind, stretches]) =>
      svg("path", { class: kind, d: stretches.map((values) => `M${values.join(" ")}`).join("") }),
    );
    return [
      svg("clipPath", { id: "curtain" }, this.curtain),
      image(after),
      image(before, isPair ? { "clip-path": "url(#curtain)" } : {}),
      svg("g", { class: `overlay change-${row.change}` }, paths),
      isPair && this.divider,
    ].filter(Boolean);
  }
}

const changePane = new ChangePane();
const changeList = new ListTable(byId("change-table"), {
  label: "Cracks",
  columns: CHANGE_COLUMNS,
  sortTitle: "Change",
  onSelect: (row) => changePane.show(row),
});

showTotals();
changeList.setRows(comparison.changes);
byId("change").hidden = !comparison.changes.length;
if (comparison.changes.length) changeList.select(comparison.changes[0]);
