// Talking to the server, and the photos' views that it has sent.

class Refusal extends Error {}

async function respond(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Refusal("The review has stopped. Start it again: every earlier decision is kept.");
  }
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}

const ask = async (name, request) =>
  (await respond(`api/${name}`, { method: "POST", body: JSON.stringify(request) })).json();

function showTrouble(text) {
  byId("trouble-text").textContent = text;
  byId("trouble").hidden = false;
}

addEventListener("unhandledrejection", (event) => {
  showTrouble(event.reason.message);
  if (event.reason instanceof Refusal) event.preventDefault();
});

const VIEWS_KEPT = 100;
const views = new Map();

/** Null for a photo that a run has taken out of the results. */
async function fetchView(path) {
  const { photo, details, has_original } = await ask("view", { path });
  if (!photo) return null;
  const cracks = details ? cracksIn(details, path).filter((crack) => crack.review !== "replaced") : [];
  const pixels = (box, unit) => tileImages(photo, box, unit);
  return { photo: describePhoto(photo), cracks, pixels, hasOriginal: has_original };
}

function viewOf(path) {
  if (!views.has(path)) {
    if (views.size >= VIEWS_KEPT) views.delete(views.keys().next().value);
    const loading = fetchView(path);
    loading.catch(() => views.delete(path));
    views.set(path, loading);
  }
  return views.get(path);
}

/** What a name from the queue stands for now. An edit or a run may have ended the crack. */
async function lookUp({ path, key }) {
  const view = await viewOf(path);
  return { view, crack: view?.cracks.find((each) => each.key === key) };
}

const nameOf = (view, crack) => ({ path: view.photo.path, key: crack?.key });
const isSameName = (one, other) => one?.path === other?.path && one?.key === other?.key;
const contentOf = ({ photo }) => ({ path: photo.path, file_hash: photo.file_hash });
