// The report's photos, worst first, and what shows each.

const photos = rowsOf(survey.photos).map((photo, place) => Object.assign(describePhoto(photo), { place }));
const photoByPath = new Map(photos.map((photo) => [photo.path, photo]));

/** Everything that shows one photo. `isWhole` is false where a file of the report has gone. */
async function loadView(photo) {
  const [details, pictures] = await Promise.all([
    photo.details && loadFile(`details/${photo.details}.js`),
    photo.pictures && loadFile(`pictures/${photo.pictures}.js`),
  ]);
  const isWhole = !details === !photo.details && !pictures === !photo.pictures;
  const pixels = pictures && (() => pictureImage(pictures.overview));
  return { photo, cracks: details ? cracksIn(details, photo.path) : [], pictures, pixels, isWhole };
}

/** Each defect once. `shared` has [defect id, whether that view was reviewed] for cracks with several views. */
function defectsIn(listed) {
  const shared = new Map();
  let [count, reviewed] = [0, 0];
  for (const photo of listed) {
    count += photo.crack_count - photo.shared.length;
    reviewed += photo.reviewed_count - photo.shared.filter(([, isReviewed]) => isReviewed).length;
    for (const [id, isReviewed] of photo.shared) shared.set(id, isReviewed && (shared.get(id) ?? true));
  }
  return {
    shared,
    count: count + shared.size,
    reviewed: reviewed + [...shared.values()].filter(Boolean).length,
  };
}
