// The list of photos, with its filters.

/** Millimetres, then pixels, then photos without the figure. */
const figureKey = (photo, name) => [
  photo[`${name}_px`] ? Number(unitOf(photo) === "px") : 2,
  figureOf(photo, photo, name) ?? 0,
];

/** A long path wraps before its file name, not within it. */
function pathParts(path) {
  const start = path.lastIndexOf("/") + 1;
  return [
    html("span", { class: "quiet" }, path.slice(0, start)),
    html("span", { class: "file" }, path.slice(start)),
  ];
}

const NAME_COLUMN = {
  title: "Photo",
  class: "name",
  cell: (photo) => [...pathParts(photo.path), ...photoTags(photo)],
  key: (photo) => [0, photo.path],
  ascending: true,
};

const PHOTO_COLUMNS = [
  NAME_COLUMN,
  { title: "Severity", cell: (photo) => gradeBadge(photo.grade), key: (photo) => [0, -photo.place] },
  {
    title: "Max width",
    class: "number",
    cell: (photo) => maxWidthText(photo, photo),
    key: (photo) => figureKey(photo, "max_width"),
  },
  {
    title: "Length",
    class: "number",
    cell: (photo) => lengthText(photo, photo),
    key: (photo) => figureKey(photo, "length"),
  },
  {
    title: "Cracks",
    class: "number",
    cell: (photo) => (photo.crack_count == null ? NOT_KNOWN : whole(photo.crack_count)),
    key: (photo) => [Number(photo.crack_count == null), photo.crack_count],
  },
];

const KINDS = [
  ["All", () => true],
  ["With cracks", (photo) => photo.crack_count > 0],
  ...Object.entries(GRADE_NAMES).map(([grade, name]) => [name, (photo) => photo.grade === grade]),
  ["With doubtful pieces", (photo) => photo.doubtful_count > 0],
  ["To take again", (photo) => photo.fault],
  ["Left the source", (photo) => photo.hasLeft],
]
  .map(([name, holds]) => ({ name, holds, count: photos.filter(holds).length }))
  .filter((kind, index) => index === 0 || kind.count);

// Macs store an accent apart from its letter, and keyboards type them as one.
const folded = (text) => text.normalize("NFC").toLowerCase();

class PhotoList {
  constructor({ onSelect, onChange }) {
    this.onChange = onChange;
    this.unit = photos.some((photo) => unitOf(photo) === "mm") ? "mm" : "px";
    this.table = new ListTable(byId("photo-table"), {
      label: "Photos",
      columns: PHOTO_COLUMNS,
      sortTitle: "Severity",
      onSelect,
      onSort: onChange,
    });
    this.table.setRows(photos);
    byId("width-filter-unit").textContent = this.unit;
    byId("kind-filter").append(
      ...KINDS.map(({ name, count }) => html("option", {}, `${name} (${whole(count)})`)),
    );
    byId("filters").oninput = () => this.filter();
  }

  filters() {
    const widthInput = byId("width-filter");
    return {
      name: byId("name-filter").value.trim(),
      kind: KINDS[byId("kind-filter").selectedIndex],
      minWidth: widthInput.validity.valid ? Number(widthInput.value.replace(",", ".")) : 0,
    };
  }

  filter() {
    const { name, kind, minWidth } = this.filters();
    // A crack without a scale may be of any width in millimetres, so a width never hides it.
    const isWideEnough = (photo) =>
      unitOf(photo) === this.unit ? figureOf(photo, photo, "max_width") >= minWidth : photo.crack_count > 0;
    const part = folded(name);
    const matches = (photo) =>
      kind.holds(photo) && folded(photo.path).includes(part) && (!minWidth || isWideEnough(photo));
    this.table.setRows(photos.filter(matches));
    if (!this.table.rows.includes(this.table.selected)) this.table.select(this.table.rows[0] ?? null);
    this.onChange();
  }

  /** The filters and the order in words, for paper. */
  description() {
    const { name, kind, minWidth } = this.filters();
    const { sortColumn, ascending } = this.table;
    const isWorstFirst = sortColumn.title === "Severity" && !ascending;
    return [
      kind !== KINDS[0] && `only “${kind.name}”`,
      name && `only names with “${name}”`,
      minWidth && `only from ${minWidth} ${this.unit} wide`,
      isWorstFirst
        ? "worst first"
        : `by ${sortColumn.title.toLowerCase()}, ${ascending ? "rising" : "falling"}`,
    ]
      .filter(Boolean)
      .join("; ");
  }
}
