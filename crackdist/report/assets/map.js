// The photos' positions in metres, north up. There is no base map, as the page uses no network.

const METRES_PER_DEGREE = 111_195;
const DOTS_PER_PATH = 50;
const SMALLEST_MAP_SPAN_M = 20;

const hasPosition = (photo) => photo.latitude != null && photo.longitude != null;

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
  constructor(onPick) {
    const placed = photos.filter(hasPosition);
    this.points = placed.length ? mapPoints(placed) : [];
    this.marker = svg("g", { class: "screen-only" });
    if (!placed.length) {
      byId("map-frame").hidden = true;
      byId("map-caption").textContent = "No photo has a GPS position.";
      return;
    }
    const grades = Object.keys(GRADE_NAMES).filter((grade) => placed.some((photo) => photo.grade === grade));
    const layer = (grade) =>
      dots(
        this.points.filter(({ photo }) => photo.grade === grade),
        `grade-${grade}`,
      );
    byId("map").append(...grades.map(layer).reverse(), this.marker);
    byId("map").classList.toggle("crowded", placed.length > 500);
    byId("map-caption").append(
      `${whole(placed.length)} of ${counted(photos.length, "photo")}. North is up. A point is a camera's place, or a raster's centre.`,
      html("span", { class: "grade-counts" }, grades.map(gradeBadge)),
    );
    this.zoom = new Zoom(byId("map"), byId("map-buttons"), {
      onChange: showMapScale,
      onPick: (at) => {
        const point = this.zoom.nearest(at, this.points, (each) => [each]);
        if (point) onPick(point.photo);
      },
    });
    this.zoom.cover(boxAround(this.points), SMALLEST_MAP_SPAN_M / 4);
  }

  mark(photo) {
    const point = this.points.find((each) => each.photo === photo);
    this.marker.replaceChildren(
      ...(point ? [dots([point], "ring"), dots([point], `grade-${photo.grade}`)] : []),
    );
  }
}
