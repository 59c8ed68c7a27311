// Figures as text. A figure is in millimetres where its photo has a scale and in pixels otherwise.

const GRADE_NAMES = {
  severe: "Severe",
  undetermined: "Undetermined",
  moderate: "Moderate",
  low: "Low",
  unseen: "None seen",
  none: "No cracks",
  ungraded: "Not graded",
  failed: "Failed",
};
const NOT_KNOWN = "–";

// A thin space between thousands cannot be taken for a decimal comma.
const whole = (value) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, "\u202f");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const brief = (value) => String(Number(value.toPrecision(4)));
const percent = (share) => (share == null ? null : `${Math.round(100 * share)}%`);
const timeText = (iso) => iso && iso.slice(0, 16).replace("T", " ") + (iso.endsWith("Z") ? " UTC" : "");

const unitOf = (photo) => (photo.mm_per_px == null ? "px" : "mm");
/** Never pixels times `mm_per_px`: at a slant, the scale differs from place to place. */
const figureOf = (photo, row, name) => row[`${name}_${unitOf(photo)}`];

const widthDigits = (photo, width) => (unitOf(photo) === "px" || width >= 10 ? 1 : width >= 0.1 ? 2 : 3);

/** An upper bound is rounded up, so that it stays one. */
function widthText(photo, width, isBound = false) {
  if (!width) return NOT_KNOWN;
  const digits = widthDigits(photo, width);
  const shown = isBound ? Math.ceil(width * 10 ** digits - 1e-6) / 10 ** digits : width;
  return `${isBound ? "≤\u00a0" : ""}${shown.toFixed(digits)}\u00a0${unitOf(photo)}`;
}

/** Rounded outwards. Null where the width has no range. */
function rangeText(photo, row, name) {
  const [low, high] = ["low", "high"].map((end) => figureOf(photo, row, `${name}_${end}`));
  if (!high) return null;
  const digits = widthDigits(photo, high);
  const from = Math.floor(low * 10 ** digits + 1e-6) / 10 ** digits;
  const bound = widthText(photo, high, true);
  return from ? bound.replace("≤\u00a0", `${from.toFixed(digits)}–`) : bound;
}

/** Null where the grade says it all. */
const atWorstText = ({ severity, severity_at_worst }) =>
  severity_at_worst && severity_at_worst !== severity ? `${severity_at_worst} at worst` : null;

const maxWidthText = (photo, row) =>
  widthText(photo, figureOf(photo, row, "max_width"), row.width_is_upper_bound);

const amountText = (value) => (value < 10 ? value.toFixed(1) : whole(value));

const lengthText = (photo, row) =>
  row.length_px ? `${amountText(figureOf(photo, row, "length"))}\u00a0${unitOf(photo)}` : NOT_KNOWN;

const areaText = (photo, row) => `${amountText(row.area_mm2 ?? row.area_px)}\u00a0${unitOf(photo)}²`;

const gradeBadge = (grade) => html("span", { class: `badge grade-${grade}` }, GRADE_NAMES[grade]);

const hasPosition = (photo) => photo.latitude != null && photo.longitude != null;
const isCoarse = (photo) => photo.min_measurable_width_mm > survey.scheme.limits_mm[0];
const lacksScale = (photo) => photo.status === "ok" && photo.mm_per_px == null;

/** What a reader must know wherever a photo is named. */
const photoTags = (photo) =>
  [
    photo.hasLeft && "left the source",
    photo.fault?.name ?? (isCoarse(photo) && "coarse"),
    lacksScale(photo) && "no scale",
    photo.grade === "undetermined" && !photo.fault && atWorstText(photo),
    photo.wholly_reviewed && "wholly reviewed",
    photo.doubtful_count && `${whole(photo.doubtful_count)} doubtful`,
  ]
    .filter(Boolean)
    .map((text) => html("span", { class: "tag" }, text));

/** The largest of 1, 2, 5, 10, 20, … that is at most `value`. */
function roundBelow(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((step) => step * power <= value) ?? 1);
}

/** Round values from 0 to `top`, at most about `count` of them. */
function ticksUpTo(top, count, smallestStep = 0) {
  const step = Math.max(roundBelow((2.5 * top) / count), smallestStep);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => index * step);
}
