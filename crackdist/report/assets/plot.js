// The frame that the width profile and the histogram share. Both axes start at 0.

class Plot {
  static MARGIN = { left: 44, right: 16, top: 16, bottom: 20 };

  constructor(sizeWh, xEnd, yEnd) {
    Object.assign(this, { sizeWh, xEnd, yEnd });
  }

  place(x, y) {
    const { left, right, top, bottom } = Plot.MARGIN;
    const [width, height] = this.sizeWh;
    return {
      x: left + ((width - left - right) * x) / this.xEnd,
      y: height - bottom - ((height - top - bottom) * y) / this.yEnd,
    };
  }

  level(y, name) {
    return svg("path", { class: name, d: linePath([this.place(0, y), this.place(this.xEnd, y)]) });
  }

  yAxis(ticks, textOf) {
    return ticks.flatMap((tick) => {
      const { x, y } = this.place(0, tick);
      return [
        this.level(tick, "rule"),
        svg("text", { x: x - 6, y: y + 4, "text-anchor": "end" }, textOf(tick)),
      ];
    });
  }

  xLabel(at, text) {
    const { x, y } = this.place(at, 0);
    return svg("text", { x, y: y + 15, "text-anchor": "middle" }, text);
  }

  draw(label, parts) {
    const viewBox = `0 0 ${this.sizeWh.join(" ")}`;
    return svg("svg", { class: "plot", viewBox, role: "img", "aria-label": label }, parts);
  }
}
