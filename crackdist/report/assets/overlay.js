// A photo with its centre lines, coloured by width. Pixel centres lie on whole coordinates.

const LABELLED_CRACKS = 12;

/** The upper ends of all colours but the last. They are the same for every photo with this unit. */
function widthSteps(unit) {
  if (unit === "px") return [3, 6, 12, 24];
  const [lower, upper] = survey.scheme.limits_mm;
  const middle = Number(Math.sqrt(lower * upper).toPrecision(2));
  return [lower, clamp(middle, lower, upper), upper, 2 * upper];
}

function widthClass(unit, width) {
  const steps = widthSteps(unit);
  return `width-${steps.filter((step) => width > step + 1e-6).length}`;
}

function legendItems(photo) {
  const steps = widthSteps(unitOf(photo)).map(brief);
  const labels = [...steps.map((step) => `≤ ${step}`), `> ${steps.at(-1)} ${unitOf(photo)}`];
  return [
    ...labels.map((label, index) => html("span", { class: `key width-${index}` }, label)),
    html("span", { class: "key from-mask" }, "from the mask"),
    ...(photo.doubtful_count ? [html("span", { class: "key doubtful" }, "doubtful")] : []),
  ];
}

const pointText = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const linePath = (points) => `M${points.map(pointText).join("L")}`;
const cracksPath = (cracks) => cracks.flatMap((crack) => crack.branches.map(linePath)).join("");

/** One path for each class that `classOf` gives to the stretches between neighbouring points. */
function pathsByClass(lines, classOf) {
  const paths = new Map();
  for (const points of lines) {
    let previous = null;
    for (let index = 1; index < points.length; index++) {
      const name = classOf(points[index - 1], points[index]);
      const start = name === previous ? "" : `M${pointText(points[index - 1])}`;
      paths.set(name, `${paths.get(name) ?? ""}${start}L${pointText(points[index])}`);
      previous = name;
    }
  }
  return [...paths].sort().map(([name, d]) => svg("path", { class: name, d }));
}

const photoBox = (photo) => [-0.5, -0.5, photo.width_px, photo.height_px];

function pictureImage({ jpeg, box_xywh: [left, top, width, height] }) {
  const href = `data:image/jpeg;base64,${jpeg}`;
  return svg("image", { href, x: left - 0.5, y: top - 0.5, width, height, preserveAspectRatio: "none" });
}

/** Beside the widest point, on the side towards the middle of the photo. */
function crackLabel(photo, crack) {
  const [x, y] = [crack.widest_x_px, crack.widest_y_px];
  const sides = `${x > photo.width_px / 2 ? "leftwards" : ""} ${y > photo.height_px / 2 ? "upwards" : ""}`;
  return svg("text", { class: `label ${sides}`, x, y }, `${crack.crack_id}${crack.is_doubtful ? "?" : ""}`);
}

function overlayLayer(photo, cracks, labelCount) {
  const listed = cracks.filter((crack) => !crack.is_doubtful);
  const doubtful = cracks.filter((crack) => crack.is_doubtful);
  const classOf = (from, to) =>
    widthClass(unitOf(photo), (from.width + to.width) / 2) +
    (from.measured || to.measured ? "" : " from-mask");
  return svg(
    "g",
    { class: "overlay" },
    svg("g", { class: "highlight" }),
    svg("path", { class: "casing", d: cracksPath(cracks) }),
    svg(
      "g",
      { class: "lines" },
      doubtful.length > 0 && svg("path", { class: "doubtful", d: cracksPath(doubtful) }),
      pathsByClass(
        listed.flatMap((crack) => crack.branches),
        classOf,
      ),
    ),
    cracks.slice(0, labelCount).map((crack) => crackLabel(photo, crack)),
  );
}

function overlayLayers({ photo, cracks, pixels }, labelCount = LABELLED_CRACKS) {
  const [x, y, width, height] = photoBox(photo);
  return [
    pixels?.() ?? svg("rect", { class: "blank", x, y, width, height }),
    overlayLayer(photo, cracks, labelCount),
  ];
}

/** The switch and its key, for every overlay inside the element. */
function overlayControls(element) {
  const overlaySwitch = byId("overlay-switch");
  overlaySwitch.onchange = () => element.classList.toggle("bare", !overlaySwitch.checked);
  document.addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (event.key === "o" && isPlain && !isTyping(event)) overlaySwitch.click();
  });
}
