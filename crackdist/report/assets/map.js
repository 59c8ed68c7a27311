// The photos' positions in metres, north up. There is no base map, as the page uses no network.

const METRES_PER_DEGREE = 111_195;
const DOTS_PER_PATH = 50;
const SMALLEST_MAP_SPAN_M = 20;

/** Points about the first photo: the short way round, so that the 180th meridian splits nothing. */
function mapPoints(placed) {
  const origin = placed[0];
  const eastward = METRES_PER_DEGREE * Math.cos((origin.latitude * Math.PI) / 180);
  return placed.map((photo) => ({
    photo,
    x: eastward * (((photo.longitude - origin.longitude + 540) % 360) - 180),
    y: METRES_PER_DEGREE * (origin.latitude - photo.latitude),
  }));
}

function boxAround(points) {
  const [[left, width], [top, height]] = ["x", "y"].map((axis) => {
    const values = Float64Array.from(points, (point) => point[axis]).sort();
    const span = Math.max(1.25 * (values.at(-1) - values[0]), SMALLEST_MAP_SPAN_M);
    return [(values[0] + values.at(-1) - span) / 2, span];
  });
  return [left, top, width, height];
}

/** Round caps make dots of lines without length. One huge path paints slowly, and so do many tiny ones. */
function dots(points, name) {
  const moves = points.map(({ x, y }) => `M${x.toFixed(2)} ${y.toFixed(2)}h0`);
  const paths = [];
  while (moves.length) paths.push(svg("path", { d: moves.splice(-DOTS_PER_PATH).join("") }));
  return svg("g", { class: `dots ${name}` }, paths);
}

function showMapScale(metresPerPixel) {
  const metres = roundBelow(120 * metresPerPixel);
  byId("map-scale").style.width = `${metres / metresPerPixel}px`;
  byId("map-scale").textContent = metres < 1000 ? `${brief(metres)} m` : `${whole(metres / 1000)} km`;
}

class PositionMap {
  static SAME_SPOT_SCREEN_PX = 6;
  static MOST_AT_A_SPOT = 40;

  constructor(onOpen) {
    const placed = photos.filter(hasPosition);
    Object.assign(this, { onOpen, points: [], marker: svg("g", { class: "screen-only" }) });
    this.pointOf = new Map((placed.length ? mapPoints(placed) : []).map((point) => [point.photo, point]));
    if (!placed.length) {
      byId("map-frame").hidden = true;
      byId("map-caption").textContent = "No photo has a GPS position.";
      return;
    }
    byId("map").addEventListener("keydown", (event) => this.onKey(event));
    this.zoom = new Zoom(byId("map"), byId("map-buttons"), {
      onChange: showMapScale,
      onPick: (at) => this.pick(at),
    });
    this.zoom.cover(boxAround([...this.pointOf.values()]), SMALLEST_MAP_SPAN_M / 4);
  }

  /** The photos of the list, in its order. */
  show(listed) {
    if (!this.zoom) return;
    this.points = listed.flatMap((photo) => this.pointOf.get(photo) ?? []);
    const byGrade = Object.groupBy(this.points, ({ photo }) => photo.grade);
    const grades = Object.keys(GRADE_NAMES).filter((grade) => byGrade[grade]);
    byId("map").replaceChildren(
      ...grades.map((grade) => dots(byGrade[grade], `grade-${grade}`)).reverse(),
      this.marker,
    );
    byId("map").classList.toggle("crowded", this.points.length > 500);
    byId("map-spot").replaceChildren();
    byId("map-caption").replaceChildren(
      `${whole(this.points.length)} of ${counted(listed.length, "listed photo")}. North is up. A point is a camera's place, or a raster's centre.`,
      html(
        "span",
        { class: "screen-only" },
        " Page Down and Page Up step through them, and Enter opens one.",
      ),
      html("span", { class: "grade-counts" }, grades.map(gradeBadge)),
    );
  }

  mark(photo) {
    const point = (this.marked = this.pointOf.get(photo));
    this.marker.replaceChildren(
      ...(point ? [dots([point], "ring"), dots([point], `grade-${photo.grade}`)] : []),
    );
  }

  /** Photos taken at one spot hide each other, so they are offered by name. */
  pick(at) {
    const nearest = this.zoom.nearest(at, this.points, (each) => [each]);
    if (!nearest) return;
    const reach = PositionMap.SAME_SPOT_SCREEN_PX * this.zoom.unit;
    const there = this.points.filter(({ x, y }) => Math.hypot(x - nearest.x, y - nearest.y) <= reach);
    if (there.length > 1) this.offer(there);
    else this.onOpen(nearest.photo);
  }

  offer(points) {
    const shown = points.slice(0, PositionMap.MOST_AT_A_SPOT);
    const button = ({ photo }) =>
      html(
        "button",
        { class: `name badge grade-${photo.grade}`, onclick: () => this.onOpen(photo) },
        photo.path,
      );
    const count =
      shown.length < points.length ? `The first ${shown.length} of ${whole(points.length)}` : points.length;
    byId("map-spot").replaceChildren(
      ...(points.length > 1 ? [`${count} photos here:`] : []),
      ...shown.map(button),
    );
  }

  onKey(event) {
    const step = { PageDown: 1, PageUp: -1 }[event.key];
    if (event.key === "Enter" && this.marked) this.onOpen(this.marked.photo);
    if (!step || !this.points.length) return;
    event.preventDefault();
    const point = this.points.at((this.points.indexOf(this.marked) + step) % this.points.length);
    this.mark(point.photo);
    this.offer([point]);
    this.zoom.follow(point);
  }
}
