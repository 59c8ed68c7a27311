// Cracks counted by width: one chart for each unit.

function histogramBar(plot, { unit, edges, measured, bounds }, bin) {
  const block = (from, to, name) => {
    const [corner, opposite] = [plot.place(bin + 0.06, to), plot.place(bin + 0.94, from)];
    return svg("rect", {
      class: name,
      ...corner,
      width: opposite.x - corner.x,
      height: opposite.y - corner.y,
    });
  };
  const count = measured[bin] + bounds[bin];
  const top = plot.place(bin + 0.5, count);
  const range = `${brief(edges[bin])} to ${brief(edges[bin + 1])} ${unit}`;
  return svg(
    "g",
    {},
    svg("title", {}, `${range}: ${whole(measured[bin])} measured, ${counted(bounds[bin], "upper bound")}`),
    block(0, measured[bin], "bar"),
    block(measured[bin], count, "bar bound"),
    count > 0 &&
      svg("text", { class: "count", x: top.x, y: top.y - 4, "text-anchor": "middle" }, whole(count)),
  );
}

function limitLine(plot, bin, name) {
  const [foot, head] = [plot.place(bin, 0), plot.place(bin, plot.yEnd)];
  return [
    svg("path", { class: "limit", d: linePath([foot, head]) }),
    svg("text", { x: head.x, y: head.y - 5, "text-anchor": "middle" }, name),
  ];
}

function histogram(chart) {
  const { unit, edges, limits, measured, bounds } = chart;
  const counts = measured.map((count, bin) => count + bounds[bin]);
  const top = 1.15 * Math.max(...counts);
  const plot = new Plot([600, survey.histograms.length > 1 ? 170 : 290], counts.length, top);
  const total = counted(
    counts.reduce((sum, count) => sum + count),
    "crack",
  );
  const title = `${total} by ${survey.scheme.statistic_name}, in ${unit === "mm" ? "mm" : "pixels (no scale)"}.`;
  const drawing = plot.draw(title, [
    ...plot.yAxis(ticksUpTo(top, 5, 1), whole),
    ...counts.map((_, bin) => histogramBar(plot, chart, bin)),
    ...edges.map((edge, bin) => plot.xLabel(bin, brief(edge))),
    ...limits.flatMap((limit, index) =>
      limitLine(plot, edges.indexOf(limit), ["moderate ›", "severe ›"][index]),
    ),
  ]);
  const caption = [title, " Bins widen to the right.", bounds.some(Boolean) && " Pale: upper bounds."];
  return html("figure", {}, drawing, html("figcaption", { class: "hint" }, caption));
}

function showHistograms() {
  const charts = survey.histograms.map(histogram);
  byId("histograms").replaceChildren(...(charts.length ? charts : [hint("No cracks were found.")]));
}
