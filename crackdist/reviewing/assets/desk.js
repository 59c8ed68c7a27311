// The queue's screen: one crack at a time.

const CRACKS_AHEAD = 5;
const VERDICT_WORDS = { accepted: "Accepted", rejected: "Rejected" };

class Desk {
  constructor(saving) {
    Object.assign(this, { saving, moves: Promise.resolve(), moveCount: 0 });
    this.stage = new Stage((at) => this.view && this.tools.click(at));
    this.tools = new Tools(this.stage, {
      onPick: (crack) => this.show(this.view, crack, true),
      onEdit: (...edit) => this.edit(...edit),
    });
    this.panel = new Panel({
      onEntry: (name, entry) => saving.save(name, entry, `Saved the ${name}`, entry.crack),
      onOpen: (name) => this.open(name),
    });
    byId("accept").onclick = () => this.decide("accepted");
    byId("reject").onclick = () => this.decide("rejected");
    byId("next").onclick = () => this.move(() => this.advance());
    byId("previous").onclick = () => this.move(() => this.goBack());
    byId("finish-photo").onclick = () => this.edit("finish-photo", contentOf(this.view), "Marked the photo");
  }

  /** One move at a time. A verdict during a move would be on a crack that nobody has seen, so none is taken. */
  move(step) {
    this.moveCount++;
    byId("queue-screen").ariaBusy = true;
    const moved = this.moves.then(step).finally(() => (byId("queue-screen").ariaBusy = --this.moveCount > 0));
    this.moves = Promise.allSettled([moved]);
    return moved.then(() => this.lookAhead());
  }

  /** With a fresh queue: at its head, or at any crack or photo. */
  start(name) {
    this.move(() => {
      Object.assign(this, { queue: new CrackQueue(), place: 0, view: null, crack: null });
      return name ? this.goTo(name) : this.advance();
    });
  }

  open(name) {
    this.move(() => this.goTo(name));
  }

  async goTo(name) {
    const { view, crack } = await lookUp(name);
    const place = this.queue.names.findIndex((each) => isSameName(each, name));
    if (place >= 0) this.place = place;
    if (view) this.show(view, crack);
  }

  /** After a crack that was picked or drawn, the queue goes on with the one that it had on show. */
  async advance() {
    const next = await this.queue.waitingFrom(this.place + Number(this.isInQueue()));
    this.place = next?.place ?? this.queue.names.length;
    if (next) this.show(next.view, next.crack);
    else await this.showEnd();
  }

  async goBack() {
    for (const name of this.queue.names.slice(0, this.place).reverse()) {
      if ((await lookUp(name)).crack) return this.goTo(name);
    }
  }

  async lookAhead() {
    const mine = (this.lookingAhead = {});
    let next = { place: this.place };
    for (let count = 0; count < CRACKS_AHEAD && this.lookingAhead === mine; count++) {
      next = await this.queue.waitingFrom(next.place + 1);
      if (!next) return;
      await preload(this.stage.tilesFor(next.view, next.crack));
    }
  }

  show(view, crack, keepsView = false) {
    if (!this.view || !isSameName(nameOf(view, crack), nameOf(this.view, this.crack))) this.tools.use("pick");
    this.turnTo(view, crack);
    this.stage.show(view, crack, keepsView);
    this.panel.show(view, crack);
  }

  turnTo(view, crack) {
    Object.assign(this, { view, crack });
    this.tools.offer(view, crack);
    byId("queue-end").hidden = Boolean(view);
    byId("panel").inert = !view;
    byId("accept").disabled = byId("reject").disabled = !crack;
    byId("matching").textContent = this.isInQueue()
      ? `${whole(this.place + 1)} of ${whole(this.queue.length)}`
      : "";
  }

  isInQueue() {
    return Boolean(this.crack) && isSameName(this.queue.names[this.place], nameOf(this.view, this.crack));
  }

  async showEnd() {
    await this.saving.last;
    const left = new CrackQueue();
    await left.at(0);
    const again = html("button", { onclick: () => this.start() }, "Go through them");
    this.tools.use("pick");
    this.turnTo(null, null);
    byId("queue-end").replaceChildren(
      html("h2", {}, left.length ? "That was the last one" : "Nothing is left here"),
      left.length
        ? html("p", {}, `These filters still show ${counted(left.length, "crack")}. `, again)
        : html("p", {}, "Look for missed cracks under Photos, change the filters, or open the report."),
    );
  }

  decide(verdict) {
    const { view, crack } = this;
    if (!crack || this.moveCount) return;
    const name = nameOf(view, crack);
    const words = `${VERDICT_WORDS[verdict]} crack ${crack.crack_id} of ${view.photo.path}`;
    this.saving.save("decide", { verdict, cracks: [name] }, words, name).catch((error) => {
      showTrouble(error.message);
      this.open(name);
    });
    if (this.isInQueue()) this.move(() => this.advance());
  }

  /** Shows the longest crack that the edit made, if it made any. */
  edit(kind, request, words) {
    const { view, crack } = this;
    const name = nameOf(view, crack);
    this.move(async () => {
      await this.saving.save(kind, request, words, name);
      const now = await lookUp(name);
      const [made] = now.view.cracks
        .filter((each) => !view.cracks.some(({ key }) => key === each.key))
        .sort((a, b) => b.length_px - a.length_px);
      this.show(now.view, made ?? now.crack, true);
    });
  }

  /** Shows the server's latest view of the photo, without moving. */
  async refresh() {
    const { view, crack } = this;
    const now = await lookUp(nameOf(view, crack));
    const isStillOnShow = this.view === view && this.crack === crack && !this.moveCount;
    if (isStillOnShow && now.view) this.show(now.view, now.crack, true);
  }
}
