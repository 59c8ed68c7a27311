// The worst cracks of the listed photos, each once, under its best view.

const worstCracks = rowsOf(survey.worst.columns).map((crack, place) => ({
  ...crack,
  place,
  photo: photoByPath.get(crack.path),
}));

const WORST_COLUMNS = [
  {
    ...NAME_COLUMN,
    title: "Crack",
    cell: ({ path, crack_id, view_count }) => [
      ...pathParts(path),
      ` #${crack_id}`,
      view_count > 1 && html("span", { class: "tag" }, `${view_count} views`),
    ],
  },
  {
    title: "Severity",
    cell: (crack) => [crackBadge(crack), reviewTag(crack)],
    key: (crack) => [0, -crack.place],
  },
  {
    title: "Max width",
    class: "number",
    cell: (crack) => maxWidthText(crack.photo, crack),
    key: (crack) => figureKey(crack.photo, "max_width", crack),
  },
  {
    title: "Length",
    class: "number",
    cell: (crack) => lengthText(crack.photo, crack),
    key: (crack) => figureKey(crack.photo, "length", crack),
  },
];

class WorstList {
  constructor(list, onSelect) {
    this.list = list;
    this.table = new ListTable(byId("worst-table"), {
      label: "Worst cracks",
      columns: WORST_COLUMNS,
      sortTitle: "Severity",
      onSelect,
    });
    byId("worst-hint").textContent =
      worstCracks.length < survey.worst.count
        ? `From the survey's worst ${whole(worstCracks.length)} of ${whole(survey.worst.count)}. Each photo shows all its own.`
        : "";
  }

  update() {
    const listed = new Set(this.list.table.rows);
    const { shared } = defectsIn(listed);
    const { minWidth } = this.list.filters();
    this.table.setRows(
      worstCracks.filter(
        (crack) =>
          (listed.has(crack.photo) || shared.has(crack.defect_id)) &&
          this.list.isWideEnough(crack.photo, crack, minWidth),
      ),
    );
  }
}
