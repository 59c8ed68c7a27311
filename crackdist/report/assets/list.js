// The list of photos, with its filters.

/** Millimetres, then pixels, then photos without the figure. */
const figureKey = (photo, name, row = photo) => [
  row[`${name}_px`] ? Number(unitOf(photo) === "px") : 2,
  figureOf(photo, row, name) ?? 0,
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
  ["With unreviewed cracks", (photo) => photo.reviewed_count < photo.crack_count],
  ["To take again", (photo) => photo.fault],
  ["Without a scale", lacksScale],
  ["Left the source", (photo) => photo.hasLeft],
]
  .map(([name, holds]) => ({ name, holds, count: photos.filter(holds).length }))
  .filter((kind, index) => index === 0 || kind.count);

// Macs store an accent apart from its letter, and keyboards type them as one.
const folded = (text) => text.normalize("NFC").toLowerCase();

const foldersOf = ({ path }) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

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
      ...KINDS.map(({ name, count }, index) =>
        html("option", { value: index ? name : "" }, `${name} (${whole(count)})`),
      ),
    );
    const folders = [...new Set(photos.flatMap(foldersOf))].sort(naturalOrder);
    byId("folder-filter").append(...folders.map((value) => html("option", { value }, value)));
    byId("folder-filter").parentNode.hidden = !folders.length;
    byId("filters").oninput = () => this.filter();
    byId("filters").onsubmit = (event) => event.preventDefault();
  }

  filters() {
    const widthInput = byId("width-filter");
    return {
      name: byId("name-filter").value.trim(),
      folder: byId("folder-filter").value,
      kind: KINDS[byId("kind-filter").selectedIndex],
      minWidth: widthInput.validity.valid ? Number(widthInput.value.replace(",", ".")) : 0,
    };
  }

  isFiltered() {
    return this.table.rows.length < photos.length;
  }

  /** A crack without a scale may be of any width in millimetres, so a width never hides it. */
  isWideEnough(photo, row, minWidth) {
    return (
      !minWidth ||
      (unitOf(photo) === this.unit ? figureOf(photo, row, "max_width") >= minWidth : row.max_width_px > 0)
    );
  }

  filter(selected = this.table.selected) {
    const { name, folder, kind, minWidth } = this.filters();
    const part = folded(name);
    const matches = (photo) =>
      kind.holds(photo) &&
      (!folder || photo.path.startsWith(`${folder}/`)) &&
      folded(photo.path).includes(part) &&
      this.isWideEnough(photo, photo, minWidth);
    this.table.setRows(photos.filter(matches));
    const wanted = this.table.rows.includes(selected) ? selected : (this.table.rows[0] ?? null);
    if (wanted !== this.table.selected || !wanted) this.table.select(wanted);
    this.onChange();
  }

  /** The filters and the order in words, for paper. */
  description() {
    const { name, folder, kind, minWidth } = this.filters();
    const { sortColumn, ascending } = this.table;
    const isWorstFirst = sortColumn.title === "Severity" && !ascending;
    return [
      kind !== KINDS[0] && `only “${kind.name}”`,
      folder && `only the folder “${folder}”`,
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
