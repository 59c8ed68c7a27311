// Joins the parts. The address names the photo on show, so that it can be bookmarked or sent.

const pane = new PhotoPane();

const list = new PhotoList({
  onChange: () => printout.prepareSoon(),
  onSelect: (photo) => {
    pane.show(photo);
    map.mark(photo);
    clearTimeout(addressTimer); // browsers limit how often the address may change
    addressTimer = setTimeout(() => rememberInAddress(photo), 300);
  },
});

function openPhoto(photo) {
  list.table.select(photo);
  byId("photos").scrollIntoView();
}

const map = new PositionMap(openPhoto);
new SurfacePane(openPhoto);

const printout = new Printout(list, map);

let addressTimer;

function photoInAddress() {
  const path = new URLSearchParams(location.hash.slice(1)).get("photo");
  return photos.find((photo) => photo.path === path);
}

function rememberInAddress(photo) {
  if (photo && photo !== (photoInAddress() ?? photos[0])) {
    history.replaceState(null, "", `#${new URLSearchParams({ photo: photo.path })}`);
  }
}

addEventListener("hashchange", () => photoInAddress() && list.table.select(photoInAddress()));

showSummary();
showQuantities();
showHistograms();
list.table.select(photoInAddress() ?? photos[0] ?? null);
printout.prepareSoon();
