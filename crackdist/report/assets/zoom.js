// Zooming and panning an SVG, by wheel, drag, keys and buttons.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The SVG's `--unit` is kept at its own units per screen pixel, so that labels keep their size. */
class Zoom {
  static STEP = 1.6;
  static CLICK_SLACK_PX = 4;

  constructor(element, buttons, { onPick, onChange }) {
    Object.assign(this, { element, onPick, onChange });
    element.tabIndex = 0;
    element.classList.add("zoomable");
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.onPress(event));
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

  moveTo({ x, y }) {
    const [left, top, width, height] = this.box;
    const margin = 0.5 / this.factor;
    this.centre = {
      x: clamp(x, left + width * margin, left + width * (1 - margin)),
      y: clamp(y, top + height * margin, top + height * (1 - margin)),
    };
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
    const frame = this.element.getBoundingClientRect();
    this.unit = Math.max(width / (frame.width || 1), height / (frame.height || 1));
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

  onPress(press) {
    if (press.button !== 0) return;
    let last = press;
    let travelPx = 0;
    this.element.setPointerCapture(press.pointerId);
    this.element.onpointermove = (move) => {
      const [rightPx, downPx] = [last.clientX - move.clientX, last.clientY - move.clientY];
      travelPx += Math.hypot(rightPx, downPx);
      this.panBy(rightPx, downPx);
      last = move;
    };
    this.element.onpointerup = this.element.onpointercancel = (end) => {
      this.element.onpointermove = this.element.onpointerup = null;
      if (end.type === "pointerup" && travelPx < Zoom.CLICK_SLACK_PX) this.onPick(this.pointOf(end));
    };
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
  nearest(at, items, pointsOf) {
    let [found, reach] = [null, 16 * this.unit];
    for (const item of items) {
      for (const point of pointsOf(item)) {
        const distance = Math.hypot(point.x - at.x, point.y - at.y);
        if (distance < reach) [found, reach] = [item, distance];
      }
    }
    return found;
  }
}
