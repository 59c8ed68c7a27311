// What only paper has: the schedule, and a sheet for each of the first photos. Both follow the list.

const PRINTED_ROWS = 1000;
const PRINTED_WORST_CRACKS = 25;
const CRACK_ROWS_PER_SHEET = 6;
const CLOSE_UPS_PER_SHEET = 3;
const SHEET_PICTURE_WH = [680, 325];

function printedTable(columns, rows, limit, noun) {
  const rest = `The first ${whole(limit)} of ${counted(rows.length, noun)}. crackdist export lists them all.`;
  return [plainTable(columns, rows.slice(0, limit)), ...(rows.length > limit ? [hint(rest)] : [])];
}

function sayOfSurvey(text) {
  for (const span of document.querySelectorAll(".of-survey")) span.textContent = text;
}

const remark = ({ crack_id, note, gauge_width_mm }) =>
  hint(`Crack ${crack_id}: `, gauge_width_mm && `gauge ${brief(gauge_width_mm)} mm. `, note);

function sheet(view) {
  const { photo, cracks } = view;
  const [width, height] = SHEET_PICTURE_WH;
  const unit = Math.max(photo.width_px / width, photo.height_px / height);
  const style = `--unit: ${unit}; width: ${photo.width_px / unit}px; height: ${photo.height_px / unit}px`;
  const columns = [
    ...crackColumns(photo),
    { title: "Orientation", class: "number", cell: orientationText },
    { title: "Pattern", cell: (crack) => crack.pattern },
  ];
  const detail = (crack) =>
    html("div", {}, crackHeading(crack), closeUp(view, crack), widthProfile(photo, crack));
  return html(
    "article",
    { class: "sheet" },
    html("h2", { class: "name" }, photoHeading(photo)),
    html("dl", { class: "inline-facts" }, factItems(photoFacts(photo))),
    photoMessages(view),
    svg(
      "svg",
      { class: "picture", viewBox: photoBox(photo).join(" "), style },
      overlayLayers(view, CRACK_ROWS_PER_SHEET),
    ),
    html("div", { class: "legend" }, legendItems(photo)),
    printedTable(columns, cracks, CRACK_ROWS_PER_SHEET, "crack"),
    cracks.filter((crack) => crack.note || crack.gauge_width_mm).map(remark),
    html("div", { class: "details" }, cracks.slice(0, CLOSE_UPS_PER_SHEET).map(detail)),
  );
}

/** A browser does not wait for files once it prints, so the sheets are loaded ahead. */
class Printout {
  static QUIET_MS = 600;

  constructor(list, worst, map) {
    Object.assign(this, { list, worst });
    this.views = new Map();
    byId("sheet-count").onchange = () => this.prepare();
    byId("print").onclick = () => this.prepare().then(() => window.print());
    addEventListener("beforeprint", () => this.layOut());
    addEventListener("afterprint", () => {
      byId("sheets").replaceChildren();
      showFindings();
      sayOfSurvey("");
    });
    matchMedia("print").addEventListener("change", () => map.zoom?.apply());
    const footer = `@page { @bottom-left { content: "Crack inspection report ${survey.reference}"; } }`;
    document.head.append(html("style", {}, footer));
  }

  cracked() {
    return this.list.table.rows.filter((photo) => photo.pieceCount);
  }

  wanted() {
    return this.cracked().slice(0, Number(byId("sheet-count").value));
  }

  prepareSoon() {
    clearTimeout(this.timer);
    byId("sheets").setAttribute("aria-busy", true);
    this.timer = setTimeout(() => this.prepare(), Printout.QUIET_MS);
  }

  async prepare() {
    clearTimeout(this.timer);
    byId("sheets").setAttribute("aria-busy", true);
    const views = await Promise.all(this.wanted().map((photo) => this.views.get(photo) ?? loadView(photo)));
    this.views = new Map(views.map((view) => [view.photo, view]));
    byId("sheets").setAttribute("aria-busy", false);
  }

  layOut() {
    const cracked = this.cracked();
    const views = this.wanted().flatMap((photo) => this.views.get(photo) ?? []);
    const all = counted(photos.filter((photo) => photo.pieceCount).length, "photo");
    const found = photos.some((photo) => photo.doubtful_count) ? "cracks or doubtful pieces" : "cracks";
    const scope = `${whole(cracked.length)} of ${all} with ${found}: ${this.list.description()}.`;
    const { rows } = this.worst.table;
    showFindings(this.list.table.rows);
    if (this.list.isFiltered()) byId("findings-title").append(`: ${this.list.description()}`);
    sayOfSurvey(this.list.isFiltered() ? ", whole survey" : "");
    byId("schedule").replaceChildren(
      ...(rows.length
        ? [
            html("h2", {}, "Worst cracks"),
            ...printedTable(WORST_COLUMNS, rows, PRINTED_WORST_CRACKS, "listed crack"),
          ]
        : []),
      html("h2", {}, `Photos with ${found}`),
      hint(scope),
      ...(cracked.length ? printedTable(PHOTO_COLUMNS, cracked, PRINTED_ROWS, "photo") : []),
    );
    byId("printed-retakes").replaceChildren(...printedTable(RETAKE_COLUMNS, retakes, PRINTED_ROWS, "photo"));
    byId("printed-failures").replaceChildren(
      ...(failures.length
        ? printedTable(FAILURE_COLUMNS, failures, PRINTED_ROWS, "failure")
        : [hint("None.")]),
    );
    byId("sheets").replaceChildren(...views.map(sheet));
    byId("sign-off-scope").textContent =
      `Results ${survey.reference}: ${counted(photos.length, "photo")}. Listed are ${scope} ` +
      `Appended: ${counted(views.length, "photo sheet")}.`;
  }
}
