// A photo's pixels as tiles. A pixel of level n spans 2 ** n of the photo's own.

const tileAddress = (photo, level, column, row) => `tiles/${photo.file_hash}/${level}/${column}/${row}.jpg`;

/** At which the whole photo is one tile. */
const coarsestLevel = (photo) =>
  Math.max(Math.ceil(Math.log2(Math.max(photo.width_px, photo.height_px) / survey.tile_px)), 0);

/** The tiles under a box, when `unit` of the photo's pixels go to one of the screen's. */
function tilesOf(photo, [left, top, width, height], unit) {
  const level = clamp(Math.floor(Math.log2(unit / devicePixelRatio) + 0.3), 0, coarsestLevel(photo));
  const span = survey.tile_px * 2 ** level;
  const first = (start) => span * Math.max(Math.floor(start / span), 0);
  const tiles = [];
  for (let y = first(top); y < Math.min(top + height, photo.height_px); y += span) {
    for (let x = first(left); x < Math.min(left + width, photo.width_px); x += span) {
      tiles.push({
        href: tileAddress(photo, level, x / span, y / span),
        x: x - 0.5,
        y: y - 0.5,
        width: Math.min(span, photo.width_px - x),
        height: Math.min(span, photo.height_px - y),
      });
    }
  }
  return tiles;
}

const tileImage = (tile) => svg("image", { ...tile, preserveAspectRatio: "none" });

/** The coarsest tile lies beneath, or the seams between the others would show as dark hairlines. */
const tileImages = (photo, box, unit) =>
  [Infinity, unit].flatMap((each) => tilesOf(photo, box, each)).map(tileImage);

const PRELOADED_KEPT = 200;
const preloaded = new Map(); // an image that is still referred to stays in the browser's memory

/** One at a time, which leaves the browser's other connections to decisions and to what is on show. */
async function preload(tiles) {
  for (const { href } of tiles) {
    if (!preloaded.has(href)) {
      if (preloaded.size >= PRELOADED_KEPT) preloaded.delete(preloaded.keys().next().value);
      const image = html("img", { src: href });
      preloaded.set(href, new Promise((resolve) => (image.onload = image.onerror = () => resolve(image))));
    }
    await preloaded.get(href);
  }
}

/** The crack with enough around it to judge it by. */
function contextBox(crack, smallestPx) {
  const [width, height] = [crack.x_max_px - crack.x_min_px, crack.y_max_px - crack.y_min_px];
  const [wide, high] = [width, height].map((side) => Math.max(1.2 * side + 60, smallestPx));
  return [crack.x_min_px + (width - wide) / 2, crack.y_min_px + (height - high) / 2, wide, high];
}
