// Photos that overlap: each surface laid out as one, its cracks, and a crack's views side by side.

const VIEWS_SHOWN = 8;
const MARKED_DEFECTS = 300;

class SurfacePane {
  /** `onOpen` is given a photo that the reader wants to see in full. */
  constructor(onOpen) {
    this.onOpen = onOpen;
    byId("surfaces").hidden = byId("surfaces-link").hidden = !survey.surfaces.length;
    if (!survey.surfaces.length) return;
    this.marks = [];
    this.zoom = new Zoom(byId("layout"), byId("layout-buttons"), { onPick: (at) => this.pick(at) });
    this.defects = new ListTable(byId("defect-table"), {
      label: "Cracks of this surface",
      columns: this.defectColumns(),
      sortTitle: "Severity",
      onSelect: (defect) => this.showViews(defect),
    });
    const choice = byId("surface-choice");
    const caption = ({ path, photo_count, defect_count }) =>
      `${path} and ${whole(photo_count - 1)} more: ${counted(defect_count, "crack")}`;
    choice.append(...survey.surfaces.map((surface) => html("option", {}, caption(surface))));
    choice.onchange = () => this.show(survey.surfaces[choice.selectedIndex]);
    // Its files are large, and many readers never come this far.
    const arrival = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      arrival.disconnect();
      choice.onchange();
    });
    arrival.observe(byId("surfaces"));
  }

  defectColumns() {
    const photoOf = (defect) => photoByPath.get(defect.path);
    const figure = (title, name, cell) => ({
      title,
      class: "number",
      cell,
      key: (defect) => [0, figureOf(photoOf(defect), defect, name)],
    });
    const count = (title, name) => ({
      title,
      class: "number",
      cell: (defect) => whole(defect[name]),
      key: (defect) => [0, defect[name]],
    });
    return [
      { ...count("No.", "defect_id"), ascending: true },
      {
        title: "Severity",
        cell: (defect) => gradeBadge(defect.severity ?? "ungraded"),
        key: (defect) => [0, defect.severity_rank ?? 1],
      },
      figure("Length", "length", (defect) => lengthText(photoOf(defect), defect)),
      figure("Max width", "max_width", (defect) => maxWidthText(photoOf(defect), defect)),
      count("Views", "view_count"),
      count("Missed", "missed_count"),
    ];
  }

  async show(surface) {
    this.surface = surface;
    const files = [surface.layout, surface.defects].map((key) => loadFile(`surfaces/${key}.js`));
    const [layout, defects] = await Promise.all(files);
    if (this.surface !== surface) return;
    this.drawLayout(layout ?? [], defects ?? []);
    this.defects.setRows(defects ?? []);
    this.defects.select(this.defects.rows[0] ?? null);
    if (!(layout && defects)) {
      byId("views").replaceChildren(message("A file of this report is missing. Run crackdist report."));
    }
  }

  drawLayout(layout, defects) {
    const matrices = new Map(layout.map(({ path, matrix }) => [path, new DOMMatrix(matrix)]));
    const placed = (path, x, y) => new DOMPoint(x, y).matrixTransform(matrices.get(path));
    const frames = layout.map(({ path, jpeg }) => {
      const { width_px: width, height_px: height } = photoByPath.get(path);
      const corners = [0, width, width, 0].map((x, index) => placed(path, x, index < 2 ? 0 : height));
      const image = jpeg && pictureImage({ jpeg, box_xywh: [0, 0, width, height] });
      image?.setAttribute("transform", matrices.get(path));
      return {
        path,
        corners,
        image,
        area: extentOf(corners)
          .slice(2)
          .reduce((a, b) => a * b),
      };
    });
    frames.sort((a, b) => b.area - a.area); // close views lie on top
    this.outlines = new Map(
      frames.map(({ path, corners }) => [path, svg("path", { class: "frame", d: `${linePath(corners)}Z` })]),
    );
    this.marks = defects
      .filter((defect) => matrices.has(defect.path))
      .slice(0, MARKED_DEFECTS)
      .map((defect) => {
        const { x, y } = placed(defect.path, defect.widest_x_px, defect.widest_y_px);
        const dot = svg("circle", { class: `mark grade-${defect.severity ?? "ungraded"}`, cx: x, cy: y });
        return { defect, x, y, dot };
      });
    byId("layout").replaceChildren(
      ...frames.flatMap(({ image }) => image ?? []),
      ...this.outlines.values(),
      ...this.marks.map(({ dot }) => dot).reverse(),
    );
    if (frames.length) {
      const box = extentOf(frames.flatMap(({ corners }) => corners));
      this.zoom.cover(box, Math.sqrt(frames.at(-1).area) / 3);
    }
  }

  pick(at) {
    const mark = this.zoom.nearest(at, this.marks, (each) => [each]);
    if (mark) this.defects.select(mark.defect);
  }

  async showViews(defect) {
    const seenIn = Map.groupBy(defect?.views ?? [], (view) => view.path);
    for (const [path, outline] of this.outlines) outline.classList.toggle("chosen", seenIn.has(path));
    for (const mark of this.marks) mark.dot.classList.toggle("chosen", mark.defect === defect);
    if (!defect) return byId("views").replaceChildren();
    const paths = [...new Set([defect.path, ...seenIn.keys()])];
    const views = await Promise.all(
      paths.slice(0, VIEWS_SHOWN).map((path) => loadView(photoByPath.get(path))),
    );
    if (this.defects.selected !== defect) return;
    const missedBy = [...new Set(defect.views.flatMap((view) => view.missed_by))];
    const doubt =
      `No crack was found at this place in ${missedBy.slice(0, 5).join(", ")}` +
      `${missedBy.length > 5 ? ` and ${whole(missedBy.length - 5)} more` : ""}. ` +
      "It may be a shadow or debris, or too fine for those photos.";
    byId("views").replaceChildren(
      html("h3", {}, `Crack ${defect.defect_id}, in ${counted(paths.length, "photo")}`),
      ...(missedBy.length ? [message(doubt)] : []),
      html(
        "div",
        { class: "views" },
        views.map((view) => this.viewFigure(view, defect, seenIn)),
      ),
      ...(paths.length > VIEWS_SHOWN ? [hint(`The first ${VIEWS_SHOWN}. The sightings table has all.`)] : []),
    );
  }

  viewFigure(view, defect, seenIn) {
    const { photo } = view;
    const ids = seenIn.get(photo.path).map((each) => each.crack_id);
    const cracks = view.cracks.filter((crack) => ids.includes(crack.crack_id));
    const [left, top, width, height] = cracks.length
      ? extentOf(cracks.flatMap((crack) => crack.branches.flat()))
      : photoBox(photo);
    const side = 1.15 * Math.max(width, height, 160);
    const viewBox = [left + (width - side) / 2, top + (height - side) / 2, side, side].join(" ");
    const widest = cracks.toSorted((a, b) => b.max_width_px - a.max_width_px)[0];
    const sum = (name) => cracks.reduce((total, crack) => total + crack[name], 0);
    const length = { length_px: sum("length_px"), length_mm: sum("length_mm") };
    return html(
      "figure",
      {},
      svg("svg", { class: "picture", viewBox }, overlayLayers({ ...view, cracks }, 0)),
      html(
        "figcaption",
        {},
        html("button", { class: "link name", onclick: () => this.onOpen(photo) }, photo.path),
        photo.path === defect.path && html("span", { class: "tag" }, "best view"),
        widest && hint(`${lengthText(photo, length)} long, ${maxWidthText(photo, widest)} at most`),
      ),
    );
  }
}

function extentOf(points) {
  const [xs, ys] = ["x", "y"].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [xs, ys].map((values) => values.reduce((a, b) => Math.min(a, b)));
  const [right, bottom] = [xs, ys].map((values) => values.reduce((a, b) => Math.max(a, b)));
  return [left, top, right - left, bottom - top];
}
