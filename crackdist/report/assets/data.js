// The page's data. A view is { photo, cracks, pixels(box, unit), pictures? }: all that shows one photo.

/** Rows from an object of equally long columns. */
function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, index) => {
    const row = {};
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

const survey = JSON.parse(byId("report-data").textContent);

const describePhoto = (photo) =>
  Object.assign(photo, {
    // Green is kept for a photo that is known to be fine enough to have shown a crack.
    grade: photo.grade === "none" && (isCoarse(photo) || lacksScale(photo)) ? "unseen" : photo.grade,
    fault: survey.faults[photo.quality], // why it could not show a crack
    hasLeft: photo.in_source === false,
    pieceCount: photo.crack_count + photo.doubtful_count,
  });

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** One photo's cracks and then its doubtful pieces, worst first, with branches of points. See details.py. */
function cracksIn(details, path) {
  const index = details.photos.findIndex((photo) => photo.path === path);
  const lines = details.photos[index];
  const first = details.photos.slice(0, index).reduce((sum, photo) => sum + photo.crack_count, 0);
  const cracks = rowsOf(details.cracks).slice(first, first + lines.crack_count);
  const branchesById = new Map(cracks.map((crack) => [crack.crack_id, (crack.branches = [])]));
  const values = new Float32Array(bytesOf(lines.points).buffer);
  const measured = bytesOf(lines.measured);
  let next = 0;
  lines.branch_sizes.forEach((size, branch) => {
    const points = Array.from({ length: size }, () => {
      const at = next++;
      return { x: values[3 * at], y: values[3 * at + 1], width: values[3 * at + 2], measured: measured[at] };
    });
    branchesById.get(lines.crack_id_of_branch[branch]).push(points);
  });
  return cracks.sort(
    (a, b) =>
      a.is_doubtful - b.is_doubtful || b.severity_rank - a.severity_rank || b.max_width_px - a.max_width_px,
  );
}
