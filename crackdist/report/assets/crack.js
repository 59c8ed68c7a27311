// One crack: its figures, its width along its length, and the photo's own pixels where it is widest.

/** A doubtful piece has no grade, only one that it would have. */
function crackBadge({ is_doubtful, severity }) {
  if (!is_doubtful) return gradeBadge(severity ?? "ungraded");
  return html("span", { class: "badge doubtful" }, severity ? `Doubtful (${severity})` : "Doubtful");
}

const reviewTag = ({ review }) => review !== "unreviewed" && html("span", { class: `tag ${review}` }, review);

const crackWidthText = (photo, crack, name) =>
  (crack.width_is_upper_bound && rangeText(photo, crack, name)) ||
  widthText(photo, figureOf(photo, crack, name), crack.width_is_upper_bound);

function widthWithRangeText(photo, crack, name) {
  const range = !crack.width_is_upper_bound && rangeText(photo, crack, name);
  return crackWidthText(photo, crack, name) + (range ? ` (${range.replace("–", "–\u2060")})` : ""); // no break inside it
}

const orientationText = (crack) => `${Math.round(crack.orientation_deg) % 180}°`;

function crackColumns(photo) {
  const figure = (title, name, cell) => ({
    title,
    class: "number",
    cell,
    key: (crack) => [0, crack[name] ?? figureOf(photo, crack, name)],
  });
  const width = (title, name) => figure(title, name, (crack) => crackWidthText(photo, crack, name));
  return [
    { ...figure("Crack", "crack_id", (crack) => String(crack.crack_id)), ascending: true },
    {
      title: "Severity",
      cell: (crack) => [crackBadge(crack), reviewTag(crack)],
      key: (crack) => [Number(crack.is_doubtful), crack.severity_rank ?? crack.max_width_px],
    },
    width("Max", "max_width"),
    width("95%", "p95_width"),
    width("Mean", "mean_width"),
    figure("Length", "length", (crack) => lengthText(photo, crack)),
  ];
}

function widthSourceText(crack) {
  if (crack.width_source === "mask") return "the mask only: an upper bound";
  if (crack.below_resolution) {
    return `too fine to resolve: ${crack.mean_width_high_px ? "a range from its darkness" : "an upper bound"}`;
  }
  return `the photo, over ${percent(crack.measured_share)} of the length`;
}

function crackFacts(photo, crack) {
  return [
    ["Max width", crackWidthText(photo, crack, "max_width")],
    ["95th percentile", widthWithRangeText(photo, crack, "p95_width")],
    ["Mean width", widthWithRangeText(photo, crack, "mean_width")],
    ["At worst", atWorstText(crack) && crack.severity_at_worst],
    ["Width from", widthSourceText(crack)],
    ["Gauge", crack.gauge_width_mm && `${brief(crack.gauge_width_mm)}\u00a0mm, read on site`],
    ["Length", lengthText(photo, crack)],
    ["Area", areaText(photo, crack)],
    ["Orientation", `${orientationText(crack)} from horizontal`],
    ["Pattern", crack.branch_count > 1 ? `${crack.pattern}, ${crack.branch_count} branches` : crack.pattern],
    ["Confidence", percent(crack.confidence)],
    ["Widest at", `x ${whole(crack.widest_x_px)}, y ${whole(crack.widest_y_px)} px`],
    ["Reviewed", crack.reviewed_by && `${crack.reviewed_by}, ${timeText(crack.reviewed_at)}`],
    ["Note", crack.note],
  ];
}

/** Two arrowheads outside the crack, their tips on the measured edges, leave the real edges in view. */
function edgeMarks(crack, normalDeg, size) {
  const tip = crack.max_width_px / 2;
  const arrow = (side) => `M${side * tip} 0l${side * size} ${-size / 3}v${(2 * size) / 3}z`;
  const transform = `translate(${crack.widest_x_px} ${crack.widest_y_px}) rotate(${-normalDeg})`;
  return svg("path", { class: "edge-marks", transform, d: arrow(1) + arrow(-1) });
}

/** Of the side that store/pictures.py gives a close-up. */
function closeUpBox(photo, crack) {
  const side = Math.min(clamp(4 * crack.max_width_px, 128, 1024), photo.width_px, photo.height_px);
  const start = (centre, limit) => clamp(Math.round(centre - side / 2), 0, limit - side);
  return [start(crack.widest_x_px, photo.width_px), start(crack.widest_y_px, photo.height_px), side, side];
}

/** The direction across the centre line where it is widest, counter-clockwise as seen. */
function widestNormalDeg(crack) {
  const off = ({ x, y }) => Math.hypot(x - crack.widest_x_px, y - crack.widest_y_px);
  const nearestOf = (points) => points.reduce((a, b) => (off(b) < off(a) ? b : a));
  const nearest = nearestOf(crack.branches.map(nearestOf));
  const branch = crack.branches.find((points) => points.includes(nearest));
  const at = branch.indexOf(nearest);
  const [before, after] = [-2, 2].map((step) => branch[clamp(at + step, 0, branch.length - 1)]);
  return 90 - (180 / Math.PI) * Math.atan2(after.y - before.y, after.x - before.x);
}

/** A crack that was drawn later, or is among a photo's many, has none of its own: it is cut from the view. */
function closeUp({ photo, pictures, pixels }, crack) {
  if (!pixels) return hint("No close-up.");
  const picture = pictures?.close_ups[crack.crack_id];
  const box = picture?.box_xywh ?? closeUpBox(photo, crack);
  const [left, top, width, height] = box;
  const normalDeg = picture?.normal_deg ?? widestNormalDeg(crack);
  const label = `Close-up of crack ${crack.crack_id} at its widest point`;
  const drawing = svg(
    "svg",
    {
      class: "picture",
      viewBox: `${left - 0.5} ${top - 0.5} ${width} ${height}`,
      role: "img",
      "aria-label": label,
    },
    picture ? pictureImage(picture) : pixels(box, 1),
    svg("g", { class: "overlay" }, edgeMarks(crack, normalDeg, Math.max(width, height) / 16)),
  );
  const span = photo.slant_deg
    ? `${width}\u00a0px`
    : lengthText(photo, { length_px: width, length_mm: width * photo.mm_per_px });
  const caption = `${maxWidthText(photo, crack)} between the arrows. The view is ${span} wide.`;
  return html("figure", { class: "close-up" }, drawing, html("figcaption", { class: "hint" }, caption));
}

/** Branches follow one another, longest first. Each point gains its distance along them all. */
function laidEndToEnd(branches) {
  const lines = branches.map((points) => {
    let along = 0;
    return points.map((point, index) => {
      const previous = points[Math.max(index - 1, 0)];
      along += Math.hypot(point.x - previous.x, point.y - previous.y);
      return { ...point, along };
    });
  });
  let start = 0;
  for (const line of lines.sort((a, b) => b.at(-1).along - a.at(-1).along)) {
    for (const point of line) point.along += start;
    start = line.at(-1).along;
  }
  return lines;
}

function widthProfile(photo, crack) {
  const lines = laidEndToEnd(crack.branches);
  const points = lines.flat();
  const [length, maxWidth] = ["length", "max_width"].map((name) => figureOf(photo, crack, name));
  const top = 1.12 * points.reduce((widest, point) => Math.max(widest, point.width), maxWidth);
  const plot = new Plot([320, 150], length, top);
  const placed = (point, width = point.width) => ({
    ...point,
    ...plot.place((length * point.along) / (points.at(-1).along || 1), width),
  });
  const offWidest = (point) => Math.hypot(point.x - crack.widest_x_px, point.y - crack.widest_y_px);
  const widest = placed(
    points.reduce((a, b) => (offWidest(b) < offWidest(a) ? b : a)),
    maxWidth,
  );
  const limits = unitOf(photo) === "mm" ? survey.scheme.limits_mm.filter((limit) => limit < top) : [];
  const drawing = plot.draw(`Width along crack ${crack.crack_id}`, [
    ...plot.yAxis(ticksUpTo(top, 5), brief),
    ...ticksUpTo(length, 5).map((tick) => plot.xLabel(tick, brief(tick))),
    ...limits.map((limit) => plot.level(limit, "limit")),
    ...pathsByClass(
      lines.map((line) => line.map((point) => placed(point))),
      (from, to) => (from.measured && to.measured ? "trace" : "trace from-mask"),
    ),
    svg("circle", { class: "peak", cx: widest.x, cy: widest.y, r: 3 }),
  ]);
  const caption = [
    `Width along the ${lines.length > 1 ? "branches, end to end" : "crack"}, in ${unitOf(photo)}.`,
    crack.below_resolution && " Blur widens it: the true width is less.",
    points.some((point) => !point.measured) && " Grey: from the mask.",
    limits.length > 0 && " Dashed: grade limits.",
  ];
  return html("figure", { class: "profile" }, drawing, html("figcaption", { class: "hint" }, caption));
}

const crackHeading = (crack) =>
  html(
    "h3",
    {},
    `${crack.is_doubtful ? "Piece" : "Crack"} ${crack.crack_id} `,
    crackBadge(crack),
    reviewTag(crack),
  );
