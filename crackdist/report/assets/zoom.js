// Zooming and panning an SVG, by wheel, drag, pinch, keys and buttons.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const middleOf = ([left, top, width, height]) => ({ x: left + width / 2, y: top + height / 2 });

/** The SVG's `--unit` is kept at its own units per screen pixel, so that labels keep their size. */
class Zoom {
  static STEP = 1.6;
  static CLICK_SLACK_PX = 4;
  static TAP_SLACK_PX = 12;

  constructor(element, buttons, { onPick, onChange }) {
    Object.assign(this, { element, onPick, onChange, pointers: new Map() });
    element.tabIndex = 0;
    element.classList.add("zoomable");
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("pointermove", (event) => this.onMove(event));
    element.addEventListener("pointerup", (event) => this.onRelease(event));
    element.addEventListener("pointercancel", (event) => this.onRelease(event));
    // One finger scrolls the page; two must not.
    element.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), {
      passive: false,
    });
    element.addEventListener("keydown", (event) => this.onKey(event));
    buttons.append(
      html("button", { "aria-label": "Zoom out", onclick: () => this.zoomBy(1 / Zoom.STEP) }, "−"),
      html("button", { "aria-label": "Zoom in", onclick: () => this.zoomBy(Zoom.STEP) }, "+"),
      html("button", { onclick: () => this.fit() }, "Fit"),
    );
    this.cover([0, 0, 1, 1], 1);
    new ResizeObserver(() => this.apply()).observe(element);
  }

  /** Shows all of `box`, and lets the view shrink until `smallestSpan` fills it. */
  cover(box, smallestSpan) {
    this.box = box;
    this.subject = null;
    this.maxFactor = Math.max(Math.max(box[2], box[3]) / smallestSpan, 1);
    this.fit();
  }

  fit() {
    this.factor = 1;
    this.moveTo({ x: 0, y: 0 });
  }

  /** The element's size on screen. */
  frame() {
    const { width, height } = this.element.getBoundingClientRect();
    return [width || 1, height || 1];
  }

  unitFor([, , width, height]) {
    const [across, down] = this.frame();
    return Math.max(width / across, height / down);
  }

  /** What the element shows about a centre, moved so that as little as can be lies outside `bounds`. */
  boxAbout({ x, y }, unit, bounds) {
    const spans = this.frame().map((side) => side * unit);
    const starts = [x, y].map((centre, axis) => {
      const slack = bounds[axis + 2] - spans[axis];
      return (
        bounds[axis] + (slack < 0 ? slack / 2 : clamp(centre - spans[axis] / 2 - bounds[axis], 0, slack))
      );
    });
    return [...starts, ...spans];
  }

  visibleBox() {
    return this.boxAbout(this.centre, this.unit, this.box);
  }

  /** What `show` would bring into view, within other bounds than the present ones. */
  viewFor(box, bounds) {
    const unit = Math.min(this.unitFor(box), this.unitFor(bounds));
    return { box: this.boxAbout(middleOf(box), unit, bounds), unit };
  }

  show(box) {
    this.factor = clamp(this.unitFor(this.box) / this.unitFor(box), 1, this.maxFactor);
    this.follow(middleOf(box));
  }

  moveTo(centre) {
    const unit = this.unitFor(this.box) / this.factor;
    this.centre = middleOf(this.factor === 1 ? this.box : this.boxAbout(centre, unit, this.box));
    this.apply();
  }

  zoomBy(ratio, about = this.subject ?? this.centre) {
    const before = this.factor;
    this.factor = clamp(before * ratio, 1, this.maxFactor);
    const kept = before / this.factor;
    this.moveTo({
      x: about.x + (this.centre.x - about.x) * kept,
      y: about.y + (this.centre.y - about.y) * kept,
    });
  }

  /** Brings a point into view. Keys and buttons then zoom on it, until the user moves elsewhere. */
  follow(point) {
    this.subject = point;
    this.moveTo(point);
  }

  panBy(rightPx, downPx) {
    this.subject = null;
    this.moveTo({ x: this.centre.x + rightPx * this.unit, y: this.centre.y + downPx * this.unit });
  }

  apply() {
    const [width, height] = [this.box[2] / this.factor, this.box[3] / this.factor];
    const viewBox = [this.centre.x - width / 2, this.centre.y - height / 2, width, height];
    this.element.setAttribute("viewBox", viewBox.join(" "));
    this.unit = this.unitFor(viewBox);
    this.element.style.setProperty("--unit", this.unit);
    this.element.classList.toggle("zoomed", this.factor > 1);
    this.onChange?.(this.unit);
  }

  pointOf(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.element.getScreenCTM().inverse());
  }

  onWheel(event) {
    if (this.factor === 1 && event.deltaY >= 0) return; // the page scrolls on
    event.preventDefault();
    this.subject = null;
    const steps = clamp(event.deltaY / (event.deltaMode ? 3 : 100), -1, 1);
    this.zoomBy(Zoom.STEP ** -steps, this.pointOf(event));
  }

  /** The middle of the pointers that are down, and how far apart they are. */
  grip() {
    const [one, other = one] = this.pointers.values();
    return {
      clientX: (one.clientX + other.clientX) / 2,
      clientY: (one.clientY + other.clientY) / 2,
      spreadPx: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY),
    };
  }

  onPress(press) {
    if (press.button !== 0) return;
    this.travelPx = this.pointers.size ? Infinity : 0; // a pinch is no click
    this.pointers.set(press.pointerId, press);
    this.element.setPointerCapture(press.pointerId);
  }

  onMove(move) {
    if (!this.pointers.has(move.pointerId)) return;
    const before = this.grip();
    this.pointers.set(move.pointerId, move);
    const after = this.grip();
    const [rightPx, downPx] = [before.clientX - after.clientX, before.clientY - after.clientY];
    this.travelPx += Math.hypot(rightPx, downPx);
    this.panBy(rightPx, downPx);
    if (before.spreadPx && after.spreadPx) this.zoomBy(after.spreadPx / before.spreadPx, this.pointOf(after));
  }

  onRelease(end) {
    const isLifted = this.pointers.delete(end.pointerId) && end.type === "pointerup";
    const slackPx = end.pointerType === "touch" ? Zoom.TAP_SLACK_PX : Zoom.CLICK_SLACK_PX;
    if (isLifted && this.travelPx < slackPx) this.onPick(this.pointOf(end));
  }

  onKey(event) {
    const pans = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] };
    const ratios = { "+": Zoom.STEP, "=": Zoom.STEP, "-": 1 / Zoom.STEP, 0: 1 / this.factor };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in pans) this.panBy(...pans[event.key]);
    else if (event.key in ratios) this.zoomBy(ratios[event.key]);
    else return;
    event.preventDefault();
  }

  /** The item with a point nearest to `at`, if one is within reach of the pointer. */
  nearest(at, items, pointsOf, reach = 16 * this.unit) {
    let found = null;
    for (const item of items) {
      for (const point of pointsOf(item)) {
        const distance = Math.hypot(point.x - at.x, point.y - at.y);
        if (distance < reach) [found, reach] = [item, distance];
      }
    }
    return found;
  }
}
