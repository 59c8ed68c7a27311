// Close-ups of many cracks, to decide at once; and the photos, to look for missed cracks in.

const GALLERY_SIZE = 20;
const CARD_PX = 270;
const SMALLEST_CARD_CONTEXT_PX = 260;

function crackThumbnail({ photo }, crack, shownPx = CARD_PX) {
  const context = contextBox(crack, SMALLEST_CARD_CONTEXT_PX);
  const [{ x, y }, side] = [middleOf(context), Math.max(context[2], context[3])];
  const box = [x - side / 2, y - side / 2, side, side];
  const attributes = { class: "picture", viewBox: box.join(" "), style: `--unit: ${side / shownPx}` };
  return svg("svg", attributes, tileImages(photo, box, side / shownPx), outline(crack));
}

class Gallery {
  constructor(saving, onOpen) {
    Object.assign(this, { saving, onOpen, cards: [] });
    byId("reject-picked").onclick = () => this.decide("rejected");
    byId("accept-picked").onclick = () => this.decide("accepted");
    byId("next-page").onclick = () => this.fill(this.end);
    byId("pick-all").onclick = () => this.pick(this.cards, this.picked().length < this.cards.length);
  }

  start() {
    this.queue = new CrackQueue();
    return this.fill(0);
  }

  async fill(first) {
    const mine = (this.filling = {});
    const { queue } = this;
    byId("gallery").ariaBusy = true;
    await queue.at(first + GALLERY_SIZE - 1);
    const found = await Promise.all(queue.names.slice(first, first + GALLERY_SIZE).map(lookUp));
    if (this.filling !== mine) return;
    if (!found.length && first) return this.start();
    this.end = first + found.length;
    byId("matching").textContent = found.length
      ? `${whole(first + 1)}–${whole(this.end)} of ${whole(queue.length)}`
      : "";
    this.lay(found.filter(({ crack }) => queue.isWaiting(crack)).map((each) => this.card(each)));
    byId("gallery").scrollTop = 0;
    byId("gallery").ariaBusy = false;
  }

  lay(cards) {
    this.cards = cards;
    byId("gallery").replaceChildren(
      ...(cards.length ? cards.map((card) => card.element) : [hint("Nothing is left here.")]),
    );
    this.pick([], false);
  }

  card({ view, crack }) {
    const { photo } = view;
    const card = { name: nameOf(view, crack) };
    const label = `Crack ${crack.crack_id} of ${photo.path}`;
    card.toggle = html(
      "button",
      {
        class: "shot",
        "aria-label": label,
        "aria-pressed": false,
        onclick: (event) => this.toggle(card, event),
      },
      crackThumbnail(view, crack),
    );
    const open = html(
      "button",
      { class: "link", title: label, onclick: () => this.onOpen(card.name) },
      photo.path,
    );
    const figures = html("p", {}, crackBadge(crack), html("span", {}, maxWidthText(photo, crack)));
    card.element = html(
      "div",
      { class: "shot-card" },
      card.toggle,
      figures,
      html("p", {}, open, reviewTag(crack)),
    );
    return card;
  }

  picked() {
    return this.cards.filter(({ toggle }) => toggle.ariaPressed === "true");
  }

  /** With Shift, all from the card clicked before. */
  toggle(card, { shiftKey }) {
    const [place, before] = [card, this.lastClicked].map((each) => this.cards.indexOf(each));
    const other = shiftKey && before >= 0 ? before : place;
    this.pick(
      this.cards.slice(Math.min(place, other), Math.max(place, other) + 1),
      card.toggle.ariaPressed !== "true",
    );
    this.lastClicked = card;
  }

  pick(cards, isPicked) {
    for (const { toggle } of cards) toggle.ariaPressed = isPicked;
    const count = this.picked().length;
    for (const button of [byId("reject-picked"), byId("accept-picked")]) {
      button.disabled = !count;
      button.querySelector("span").textContent = count || "";
    }
  }

  /** The cards stay until the decision is stored, and none takes their places until the page is done. */
  async decide(verdict) {
    const picked = this.picked();
    const cracks = picked.map((card) => card.name);
    const words = `${VERDICT_WORDS[verdict]} ${counted(cracks.length, "crack")}`;
    this.pick(picked, false);
    await this.saving.save("decide", { verdict, cracks }, words, cracks[0]);
    const rest = this.cards.filter((card) => !picked.includes(card));
    if (rest.length) this.lay(rest);
    else await this.fill(this.end);
  }
}

function photoCard(photo, onOpen) {
  const picture = html("img", {
    loading: "lazy",
    alt: "",
    src: tileAddress(photo, coarsestLevel(photo), 0, 0),
  });
  const state = photo.wholly_reviewed ? "wholly reviewed" : counted(photo.crack_count, "crack");
  return html(
    "div",
    { class: "shot-card" },
    html(
      "button",
      { class: "shot", "aria-label": photo.path, onclick: () => onOpen({ path: photo.path }) },
      picture,
    ),
    html("p", {}, gradeBadge(photo.grade), html("span", {}, state)),
    html("p", { class: "name quiet" }, photo.path),
  );
}

async function showPhotos(onOpen) {
  const { name, folder } = filterValues();
  const { photos: listed, matching } = await ask("photos", { name, folder });
  if (name !== filterValues().name || folder !== filterValues().folder) return;
  const cards = listed.map((photo) => photoCard(describePhoto(photo), onOpen));
  byId("photo-cards").replaceChildren(...(cards.length ? cards : [hint("No photo matches.")]));
  byId("matching").textContent =
    listed.length < matching
      ? `The first ${listed.length} of ${whole(matching)}: narrow them by folder or name`
      : counted(matching, "photo");
}
