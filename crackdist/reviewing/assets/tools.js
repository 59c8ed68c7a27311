// What clicks on the photo do: pick a crack, draw one, erase a stretch, join two, or give a scale.

const TOOLS = {
  pick: { label: "Pick" },
  draw: {
    label: "Draw",
    key: "d",
    edits: true,
    advice: "Click along the crack: the line follows the dark path.",
  },
  erase: {
    label: "Erase",
    key: "e",
    edits: true,
    needsCrack: true,
    advice: "Click both ends of the stretch to erase.",
  },
  join: {
    label: "Join",
    key: "j",
    edits: true,
    needsCrack: true,
    advice: "Click the crack to join this one to.",
  },
  scale: { label: "Scale", key: "s", advice: "Click two marks on a ruler, far apart. Zoom in for each." },
  rectangle: {
    label: "Slant",
    key: "l",
    advice: "Click the four corners of a rectangle of known size, going round it.",
  },
};
const CLICK_REACH_SCREEN_PX = 6;

const pairOf = ({ x, y }) => [x, y];

/** Resolves to the form's fields once it is sent, or to null. */
function askIn(dialog) {
  const form = dialog.querySelector("form");
  form.reset();
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve(form.elements);
      dialog.close();
    };
    form.querySelector(".cancel").onclick = () => dialog.close();
    dialog.onclose = () => resolve(null);
  });
}

class Tools {
  /** `onEdit(name, request, words)` saves what a tool has made. */
  constructor(stage, { onPick, onEdit }) {
    Object.assign(this, { stage, onPick, onEdit, turn: Promise.resolve() });
    this.buttons = Object.entries(TOOLS).map(([name, { label, key }]) =>
      html("button", { value: name, onclick: () => this.use(name) }, label, key && html("kbd", {}, key)),
    );
    byId("tools").append(...this.buttons);
    for (const input of document.querySelectorAll("dialog [inputmode=decimal]")) {
      input.oninput = () =>
        input.setCustomValidity(typedNumber(input.value) ? "" : "Type millimetres, such as 1000 or 50.5.");
    }
    this.use("pick");
  }

  use(name) {
    if (this.buttons.find((button) => button.value === name).disabled) return;
    Object.assign(this, { name, points: [], lines: [] });
    for (const button of this.buttons) button.ariaPressed = button.value === name;
    byId("viewer").dataset.tool = name;
    this.showSketch();
  }

  /** Offers the tools that the photo and the crack on show allow. */
  offer(view, crack) {
    for (const button of this.buttons.slice(1)) {
      const { edits, needsCrack } = TOOLS[button.value];
      button.disabled = Boolean(!view || (edits && !view.hasOriginal) || (needsCrack && !crack));
    }
  }

  showSketch() {
    const { advice } = TOOLS[this.name];
    const button = (label, key, attributes) => html("button", attributes, `${label} `, html("kbd", {}, key));
    const finish = button("Finish", "Enter", { class: "accept", onclick: () => this.finish() });
    const cancel = button("Cancel", "Esc", { onclick: () => this.use("pick") });
    const canFinish = this.name === "draw" && this.lines.length > 0;
    this.stage.drawSketch(this.points, this.lines);
    byId("tool-hint").hidden = !advice;
    byId("tool-hint").replaceChildren(html("span", {}, advice), ...(canFinish ? [finish] : []), cancel);
  }

  /** Clicks and keys may come faster than lines snap, so each waits for the one before. */
  inTurn(step) {
    this.turn = Promise.allSettled([this.turn]).then(step);
  }

  click(at) {
    const reach = Math.min(CLICK_REACH_SCREEN_PX * this.stage.zoom.unit, 100);
    if (isInside(at, photoBox(this.stage.view.photo))) this.inTurn(() => this[this.name](at, reach));
  }

  takeBack() {
    this.inTurn(() => {
      this.points.pop();
      this.lines.pop();
      this.showSketch();
    });
  }

  finish() {
    this.inTurn(() => {
      if (this.name !== "draw" || !this.lines.length) return;
      this.save(
        "draw",
        { ...contentOf(this.stage.view), points: this.lines.flat().map(pairOf) },
        "Drew a crack",
      );
    });
  }

  save(name, request, words) {
    this.use("pick");
    this.onEdit(name, request, words);
  }

  pick(at) {
    const crack = this.stage.crackAt(at);
    if (crack) this.onPick(crack);
  }

  async draw(at, reach) {
    const { points, lines } = this;
    if (points.length) {
      const way = { ends: [points.at(-1), at].map(pairOf), reaches_px: [lines.length ? 0 : reach, reach] };
      const line = (await ask("snap", { ...contentOf(this.stage.view), ...way })).points.map(([x, y]) => ({
        x,
        y,
      }));
      points[points.length - 1] = line[0];
      lines.push(line);
    }
    points.push(lines.at(-1)?.at(-1) ?? at);
    this.showSketch();
  }

  erase(at) {
    const { view, crack, zoom } = this.stage;
    const onCrack = zoom.nearest(
      at,
      crack.branches.flat(),
      (point) => [point],
      crack.max_width_px + 30 * zoom.unit,
    );
    if (!onCrack) return;
    this.points.push(onCrack);
    this.showSketch();
    if (this.points.length < 2) return;
    this.save("erase", { crack: nameOf(view, crack), ends: this.points.map(pairOf) }, "Erased a stretch");
  }

  join(at) {
    const { view, crack } = this.stage;
    const other = this.stage.crackAt(at, crack);
    if (other) this.save("join", { crack: nameOf(view, crack), other_key: other.key }, "Joined two cracks");
  }

  /** Adds a corner. At the last one, resolves to what was typed into the dialog, if anything. */
  async measured(at, count, dialog) {
    this.points.push(at);
    const isLast = this.points.length === count;
    this.lines = [isLast ? [...this.points, this.points[0]] : this.points];
    this.showSketch();
    const fields = isLast && (await askIn(dialog));
    if (isLast && !fields) this.use("pick");
    return fields;
  }

  async scale(at) {
    const fields = await this.measured(at, 2, byId("ruler-dialog"));
    if (!fields) return;
    const ruler = {
      ends: this.points.map(pairOf),
      length_mm: typedNumber(fields.distance.value),
      for_folder: fields.folder.checked,
    };
    this.save("scale", { ...contentOf(this.stage.view), ...ruler }, "Set the scale");
  }

  async rectangle(at) {
    const fields = await this.measured(at, 4, byId("rectangle-dialog"));
    if (!fields) return;
    const shape = {
      corners: this.points.map(pairOf),
      sides_mm: [fields.first, fields.second].map(({ value }) => typedNumber(value)),
    };
    this.save("rectangle", { ...contentOf(this.stage.view), ...shape }, "Set the scale and the slant");
  }
}
