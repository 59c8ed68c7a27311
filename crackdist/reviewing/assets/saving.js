// Decisions go to the server one after another, and the page moves on without waiting for it.

const UNDOS_KEPT = 1000;

function showProgress({ unreviewed, accepted, drawn, rejected }) {
  const done = accepted + drawn + rejected;
  Object.assign(byId("progress-bar"), { max: done + unreviewed || 1, value: done });
  byId("progress-text").textContent = `${whole(done)} of ${whole(done + unreviewed)} reviewed`;
  byId("progress-text").title =
    `${whole(accepted)} accepted, ${whole(drawn)} drawn, ${whole(rejected)} rejected`;
}

class Saving {
  /** `onChanged(paths)` hears of the photos whose views are out of date. */
  constructor(onChanged) {
    Object.assign(this, { onChanged, waiting: 0, last: Promise.resolve() });
    this.done = JSON.parse(sessionStorage.getItem("done") ?? "[]"); // so that undo outlives a reload
    addEventListener("beforeunload", (event) => this.waiting && event.preventDefault());
    this.showState();
  }

  /** `place` is the crack that undoing should return to. */
  save(name, request, words, place) {
    return this.inTurn(async () => {
      const { action } = await this.send(name, request);
      this.done.push({ action, words, place });
      this.announce(words);
    });
  }

  /** Resolves to the place of what was undone, if anything was. */
  undo() {
    return this.inTurn(async () => {
      if (!this.done.length) return null;
      await this.send("undo", { action: this.done.at(-1).action });
      const { words, place } = this.done.pop();
      this.announce(`Undone: ${words[0].toLowerCase()}${words.slice(1)}`);
      return place;
    });
  }

  async send(name, request) {
    const answer = await ask(name, request).catch((error) => {
      this.hasFailed = true;
      throw new Refusal(`Not saved. ${error.message}`);
    });
    this.hasFailed = false;
    showProgress(answer.progress);
    this.onChanged(answer.changed);
    return answer;
  }

  inTurn(step) {
    this.waiting++;
    this.showState();
    const outcome = this.last.then(step).finally(() => {
      this.waiting--;
      this.showState();
    });
    this.last = Promise.allSettled([outcome]);
    return outcome.then((value) => value); // a promise of its own, so that a failure is still reported
  }

  showState() {
    sessionStorage.setItem("done", JSON.stringify(this.done.slice(-UNDOS_KEPT)));
    byId("save-state").textContent = this.waiting ? "Saving…" : this.hasFailed ? "Not saved" : "Saved";
    for (const button of document.querySelectorAll(".undo"))
      button.disabled = !(this.done.length || this.waiting);
  }

  announce(words) {
    const note = Object.assign(byId("last-action"), { textContent: words, hidden: false });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (note.hidden = true), 2500);
  }
}
