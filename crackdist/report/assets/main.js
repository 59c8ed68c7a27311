// Joins the parts. The address names the filters and the photo on show, so that it can be bookmarked or sent.

const pane = new PhotoPane();

const list = new PhotoList({
  onChange: () => {
    worst.update();
    map.show(list.table.rows);
    printout.prepareSoon();
    rememberSoon();
  },
  onSelect: (photo, crackId) => {
    pane.show(photo, crackId);
    map.mark(photo);
    rememberSoon();
  },
});

function openPhoto(photo) {
  showList("photo");
  list.table.select(photo);
  byId("photo").scrollIntoView();
  byId("viewer").focus({ preventScroll: true });
}

const worst = new WorstList(list, (crack) => list.table.select(crack.photo, crack.crack_id));
const map = new PositionMap(openPhoto);
new SurfacePane(openPhoto);

const printout = new Printout(list, worst, map);

let addressTimer;

function rememberInAddress() {
  const { selected, rows } = list.table;
  const values = new URLSearchParams([...new FormData(byId("filters"))].filter(([, value]) => value));
  if (!byId("worst-list").hidden) values.set("list", "worst");
  if (selected && (selected !== rows[0] || addressValues().has("photo"))) values.set("photo", selected.path);
  if (String(values) !== String(addressValues())) history.replaceState(null, "", `#${values}`);
}

/** Browsers limit how often the address may change. */
function rememberSoon() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(rememberInAddress, 300);
}

function showList(name) {
  for (const tab of byId("list-tabs").children) {
    tab.ariaPressed = tab.value === name;
    byId(`${tab.value}-list`).hidden = tab.value !== name;
  }
  rememberSoon();
}

function followAddress() {
  const values = addressValues();
  restoreForm(byId("filters"), values);
  showList(values.get("list") === "worst" ? "worst" : "photo");
  list.filter(photoByPath.get(values.get("photo")));
}

// A section's link only scrolls: as an address, it would take the place of the photo and the filters.
document.querySelector("nav").addEventListener("click", (event) => {
  const section = event.target.hash && byId(event.target.hash.slice(1));
  if (!section) return;
  event.preventDefault();
  if (event.target.dataset.list) showList(event.target.dataset.list);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
});
for (const tab of byId("list-tabs").children) tab.onclick = () => showList(tab.value);
addEventListener("hashchange", followAddress);

showSummary();
showQuantities();
showHistograms();
followAddress();
