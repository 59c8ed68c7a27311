// Beside the picture: the crack's figures, its note and gauge reading, and the photo.

const OTHER_VIEWS_SHOWN = 6;
const OTHER_VIEW_PX = 130;
const NO_ORIGINAL =
  "The photo itself cannot be read. This is the report's copy, in which no crack can be edited.";

/** A figure above zero, as people type it; else null. "1,000" could be two figures, so it is none. */
function typedNumber(text) {
  const digits = /^\s*(\d+[.,]?\d*|[.,]\d+)\s*(mm)?\s*$/.exec(text)?.[1];
  return (digits && !/^[1-9]\d?[.,]\d{3}$/.test(digits) && Number(digits.replace(",", "."))) || null;
}

function finishHint({ photo, cracks }) {
  if (photo.wholly_reviewed) return "Wholly reviewed: what is not marked here is sound.";
  const open = cracks.filter((crack) => crack.review === "unreviewed");
  const doubtful = open.filter((crack) => crack.is_doubtful).length;
  return [
    "Says that no crack is missing.",
    open.length > doubtful && `Accepts the ${counted(open.length - doubtful, "crack")} left.`,
    doubtful > 0 && `Rejects the ${counted(doubtful, "doubtful piece")} left.`,
  ]
    .filter(Boolean)
    .join(" ");
}

class Panel {
  constructor({ onEntry, onOpen }) {
    this.onOpen = onOpen;
    byId("note").onchange = ({ target }) => onEntry("note", { crack: this.name, note: target.value.trim() });
    byId("gauge").onchange = ({ target }) => {
      const width = typedNumber(target.value);
      if (width || !target.value.trim()) onEntry("gauge", { crack: this.name, gauge_width_mm: width });
      else showTrouble(`Not saved. “${target.value}” is no clear width: type millimetres, such as 0.35.`);
    };
    for (const input of [byId("note"), byId("gauge")]) {
      input.addEventListener("keydown", ({ key }) => ["Enter", "Escape"].includes(key) && input.blur());
    }
  }

  show(view, crack) {
    const name = nameOf(view, crack);
    if (!isSameName(name, this.name)) document.activeElement.closest(".entries input")?.blur(); // saves it
    this.name = name;
    byId("crack-section").hidden = !crack;
    if (crack) this.showCrack(view, crack);
    const { photo, hasOriginal } = view;
    byId("photo-name").replaceChildren(...photoHeading(photo));
    byId("photo-facts").replaceChildren(...factItems(photoFacts(photo).slice(0, 4)));
    byId("photo-messages").replaceChildren(
      ...[...photoWarnings(photo), ...(hasOriginal ? [] : [NO_ORIGINAL])].map(message),
    );
    byId("legend").replaceChildren(...legendItems(photo));
    byId("finish-photo").disabled = photo.wholly_reviewed;
    byId("finish-hint").textContent = finishHint(view);
  }

  showCrack(view, crack) {
    const { photo } = view;
    const facts = crackFacts(photo, crack).filter(([label]) => !["Note", "Gauge"].includes(label));
    const { key, other } = Object.groupBy(facts, ([label]) =>
      ["Max width", "Length", "Confidence"].includes(label) ? "key" : "other",
    );
    byId("crack").replaceChildren(
      crackHeading(crack),
      html("p", { class: "hint name" }, photo.path),
      html("dl", { class: "key-figures" }, factItems(key)),
      closeUp(view, crack),
    );
    this.showOtherViews(crack);
    byId("crack-details").replaceChildren(
      widthProfile(photo, crack),
      html("dl", { class: "facts" }, factItems(other)),
    );
    for (const [id, value] of Object.entries({ note: crack.note, gauge: crack.gauge_width_mm })) {
      if (document.activeElement !== byId(id)) byId(id).value = value ?? "";
    }
  }

  async showOtherViews({ other_views: names }) {
    const shots = html("div", { class: "views" });
    const advice = hint(
      `A verdict also goes to ${counted(names.length, "other view")} of this crack. An edit does not.`,
    );
    byId("other-views").replaceChildren(...(names.length ? [advice, shots] : []));
    for (const name of names.slice(0, OTHER_VIEWS_SHOWN)) {
      const { view, crack } = await lookUp(name);
      if (!shots.isConnected) return;
      const attributes = { class: "shot", title: name.path, onclick: () => this.onOpen(name) };
      if (crack) shots.append(html("button", attributes, crackThumbnail(view, crack, OTHER_VIEW_PX)));
    }
  }
}
