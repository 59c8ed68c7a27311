// A mosaic's finer pictures, laid over its overview as the view closes in. See store/mosaic_pictures.py.

class FinerPictures {
  /** `overview` is the element that they cover. */
  constructor({ zoom: { folder, pictures }, overview: { reduction } }, overview) {
    Object.assign(this, { folder, pictures, element: svg("g", { class: "finer" }), shown: new Map() });
    this.reductions = [...new Set(pictures.map(([each]) => each)), reduction];
    overview.after(this.element);
  }

  /** The coarsest that loses little at `unit` of the mosaic's pixels to one of the screen's. */
  wantedFor([x, y, width, height], unit) {
    const reduction = Math.max(1, ...this.reductions.filter((each) => each <= 1.4 * unit));
    return this.pictures.filter(
      ([own, left, top, right, bottom]) =>
        own === reduction && left < x + width && right > x && top < y + height && bottom > y,
    );
  }

  /** Those of the last view stay beneath until the new ones have come. */
  async follow(zoom) {
    const wanted = (this.wanted = this.wantedFor(zoom.visibleBox(), zoom.unit));
    this.element.classList.toggle("pixelated", zoom.unit < 0.3);
    for (const picture of wanted) {
      const jpeg = this.shown.has(picture) || (await loadFile(`zoom/${this.folder}/${picture.join("-")}.js`));
      if (this.wanted !== wanted) return;
      if (!jpeg || this.shown.has(picture)) continue;
      const [, left, top, right, bottom] = picture;
      const image = pictureImage({ jpeg, box_xywh: [left, top, right - left, bottom - top] });
      this.shown.set(picture, this.element.appendChild(image));
    }
    for (const [picture, image] of this.shown) {
      if (wanted.includes(picture)) continue;
      image.remove();
      this.shown.delete(picture);
    }
  }
}
