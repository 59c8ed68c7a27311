// The large picture: the photo down to its own pixels, its cracks, and an outline around the one to decide.

const SMALLEST_CONTEXT_PX = 520;

let outlineCount = 0;

const isInside = ({ x, y }, [left, top, width, height]) =>
  x >= left && x <= left + width && y >= top && y <= top + height;

/** Around the crack and not over it, as a line on a hairline would hide what is to be judged. */
function outline(crack) {
  const id = `outline-${outlineCount++}`;
  const d = cracksPath([crack]);
  const [x, y, width, height] = contextBox(crack, 0);
  const area = { x: x - 200, y: y - 200, width: width + 400, height: height + 400 };
  return svg(
    "g",
    { class: `outline ${crack.review}`, style: `--crack-width: ${crack.p95_width_px}px` },
    svg(
      "mask",
      { id, maskUnits: "userSpaceOnUse", ...area },
      svg("rect", { ...area, fill: "#fff" }),
      svg("path", { class: "hole", d }),
    ),
    svg("g", { mask: `url(#${id})` }, svg("path", { class: "shade", d }), svg("path", { class: "rim", d })),
  );
}

class Stage {
  constructor(onPick) {
    this.element = byId("viewer");
    [this.base, this.detail, this.marks] = [svg("g"), svg("g"), svg("g")];
    this.sketch = svg("g", { class: "sketch" });
    this.element.append(this.base, this.detail, this.marks, this.sketch);
    this.zoom = new Zoom(this.element, byId("viewer-buttons"), { onPick, onChange: () => this.sharpen() });
    byId("viewer-buttons").append(html("button", { onclick: () => this.showOwnPixels() }, "1:1"));
    overlayControls(document.body);
  }

  show(view, crack, keepsView) {
    const isSamePhoto = view.photo.file_hash === this.view?.photo.file_hash;
    Object.assign(this, { view, crack });
    const { standing = [], rejected = [] } = Object.groupBy(
      view.cracks.filter((each) => each !== crack),
      (each) => (each.review === "rejected" ? "rejected" : "standing"),
    );
    this.marks.replaceChildren(
      overlayLayer(view.photo, standing, 0),
      svg("g", { class: "overlay" }, svg("path", { class: "rejected-lines", d: cracksPath(rejected) })),
      ...(crack ? [outline(crack)] : []),
    );
    this.isMoving = true; // so that no tile is asked for on the way
    if (!isSamePhoto) {
      this.base.replaceChildren(...tilesOf(view.photo, photoBox(view.photo), Infinity).map(tileImage));
      this.detail.replaceChildren();
    }
    if (!(isSamePhoto && keepsView)) {
      this.zoom.cover(photoBox(view.photo), 60);
      this.frameCrack();
    }
    this.isMoving = false;
    this.sharpen();
  }

  frameCrack() {
    if (this.crack) this.zoom.show(contextBox(this.crack, SMALLEST_CONTEXT_PX));
  }

  /** At the crack's widest point if that is in view, and else where the view is. */
  showOwnPixels() {
    const widest = this.crack && { x: this.crack.widest_x_px, y: this.crack.widest_y_px };
    const centre = widest && isInside(widest, this.zoom.visibleBox()) ? widest : this.zoom.centre;
    this.zoom.zoomBy(this.zoom.unit, centre);
    this.zoom.follow(centre);
  }

  /** The tiles that `show` will want first. */
  tilesFor({ photo }, crack) {
    const { box, unit } = this.zoom.viewFor(contextBox(crack, SMALLEST_CONTEXT_PX), photoBox(photo));
    return [
      ...tilesOf(photo, photoBox(photo), Infinity),
      ...tilesOf(photo, box, unit),
      ...tilesOf(photo, closeUpBox(photo, crack), 1),
    ];
  }

  /** Tiles of the last view stay beneath until the new ones have come. */
  sharpen() {
    if (!this.view || this.isMoving || byId("queue-screen").hidden) return;
    const { photo } = this.view;
    const shown = new Map([...this.detail.children].map((image) => [image.getAttribute("href"), image]));
    const tiles = tilesOf(photo, this.zoom.visibleBox(), this.zoom.unit);
    const wanted = (this.wanted = tiles.map((tile) => shown.get(tile.href) ?? tileImage(tile)));
    this.detail.append(...wanted.filter((image) => !image.parentNode));
    this.element.setAttribute("aria-busy", true);
    preload(tiles).then(() => {
      if (this.wanted !== wanted) return;
      for (const image of [...this.detail.children]) if (!wanted.includes(image)) image.remove();
      this.element.setAttribute("aria-busy", false);
    });
    this.element.classList.toggle("pixelated", this.zoom.unit < 0.3);
    const perScreenPx = this.zoom.unit * (photo.mm_per_px ?? 1);
    const length = roundBelow(140 * perScreenPx);
    byId("stage-scale").hidden = photo.slant_deg > 0; // no one bar holds across such a photo
    byId("stage-scale").style.width = `${length / perScreenPx}px`;
    byId("stage-scale").textContent = `${brief(length)} ${unitOf(photo)}`;
  }

  crackAt(at, except) {
    const cracks = this.view.cracks.filter((each) => each !== except);
    return this.zoom.nearest(at, cracks, (each) => each.branches.flat());
  }

  drawSketch(points, lines) {
    this.sketch.replaceChildren(
      ...lines.map((line) => svg("path", { d: linePath(line) })),
      ...points.map(({ x, y }) => svg("circle", { cx: x, cy: y })),
    );
  }
}
