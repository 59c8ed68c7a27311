// Joins the screens, and gives each button its key. The address keeps the screen and the filters.

const saving = new Saving((paths) => {
  for (const path of paths) views.delete(path);
  if (paths.includes(desk.view?.photo.path)) desk.refresh();
});
const desk = new Desk(saving);
const gallery = new Gallery(saving, openInQueue);
const STARTS = {
  queue: () => desk.start(),
  gallery: () => gallery.start(),
  photos: () => showPhotos(openInQueue),
};

let currentScreen;

function switchTo(screen) {
  currentScreen = document.body.dataset.screen = screen;
  for (const tab of byId("tabs").children) {
    tab.ariaPressed = tab.dataset.screen === screen;
    byId(`${tab.dataset.screen}-screen`).hidden = tab.dataset.screen !== screen;
  }
  const chosen = Object.entries({ screen, ...filterValues() }).filter(([, value]) => value);
  history.replaceState(null, "", `${location.pathname}#${new URLSearchParams(chosen)}`); // without the token
}

async function startScreen(screen = currentScreen) {
  switchTo(screen);
  await saving.last;
  views.clear(); // another tab or a run may have changed them
  await STARTS[screen]();
}

function openInQueue(name) {
  switchTo("queue");
  desk.start(name);
}

async function undo() {
  const place = await saving.undo();
  if (place && currentScreen === "queue") desk.open(place);
  else if (place) await startScreen();
}

/** The report and the CSV wait for every decision to be saved, and then for the tables to follow. */
function whenSaved(button, use) {
  button.onclick = async () => {
    button.disabled = true;
    try {
      await saving.last;
      await use();
    } finally {
      button.disabled = false;
    }
  };
}

whenSaved(byId("open-report"), () => window.open("report/index.html"));
whenSaved(byId("download-csv"), async () => {
  const href = URL.createObjectURL(await (await respond("export/cracks.csv")).blob());
  html("a", { href, download: "cracks.csv" }).click();
});

const press = (id) => () => byId(id).click();
const KEYS = {
  every: {
    u: undo,
    q: () => startScreen("queue"),
    g: () => startScreen("gallery"),
    "?": () => byId("keys").togglePopover(),
  },
  gallery: { a: press("accept-picked"), r: press("reject-picked"), n: press("next-page") },
  queue: {
    a: press("accept"),
    r: press("reject"),
    n: press("next"),
    p: press("previous"),
    w: () => desk.view && !desk.moveCount && byId("finish-photo").click(),
    t: () => byId("note").focus(),
    c: () => desk.stage.frameCrack(),
    1: () => desk.stage.showOwnPixels(),
    escape: () => desk.tools.use("pick"),
    backspace: () => desk.tools.takeBack(),
    ...Object.fromEntries(Object.entries(TOOLS).map(([name, { key }]) => [key, () => desk.tools.use(name)])),
  },
};

function onKey(event) {
  if (event.defaultPrevented || event.altKey || isTyping(event) || event.target.closest("dialog")) return;
  let key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) key = key === "z" && !event.shiftKey ? "u" : "";
  const finishes = key === "enter" && desk.tools.name === "draw" && (() => desk.tools.finish());
  const action = finishes || KEYS[currentScreen]?.[key] || KEYS.every[key];
  if (!action) {
    if (currentScreen === "queue") desk.stage.zoom.onKey(event);
    return;
  }
  if (key !== "escape") event.preventDefault();
  if (!event.repeat || key === "n" || key === "p") action(); // a held key decides nothing
}

function setUpFilters() {
  const { elements } = byId("filters");
  const grades = Object.entries(GRADE_NAMES).filter(
    ([grade]) => !["none", "unseen", "failed"].includes(grade),
  );
  elements.folder.append(...survey.folders.map((folder) => html("option", { value: folder }, folder)));
  elements.folder.parentNode.hidden = !survey.folders.length;
  elements.grade.append(...grades.map(([grade, name]) => html("option", { value: grade }, name)));
  restoreForm(byId("filters"), addressValues());
  byId("filters").onsubmit = (event) => event.preventDefault();
  byId("filters").oninput = ({ target }) => {
    if (target.tagName === "SELECT") target.blur(); // or the next key would choose another option
    startScreen();
  };
}

document.title = byId("title").textContent = `Review: ${survey.source.split("/").at(-1)}`;
byId("reviewer").textContent = `Decisions are saved as you make them, under the name ${survey.reviewer}.`;
byId("trouble-close").onclick = () => (byId("trouble").hidden = true);
for (const tab of byId("tabs").children) tab.onclick = () => startScreen(tab.dataset.screen);
for (const button of document.querySelectorAll(".undo")) button.onclick = undo;
document.addEventListener("keydown", onKey);
setUpFilters();
startScreen(Object.keys(STARTS).find((screen) => screen === addressValues().get("screen")) ?? "queue");
