// The names of the cracks that pass the filters, worst first, fetched a batch at a time.

const filterValues = () => Object.fromEntries(new FormData(byId("filters")));

class CrackQueue {
  constructor() {
    const { show, folder, grade, confidence } = filterValues();
    this.filters = { show, folder, grade, confidence: confidence ? confidence.split(",").map(Number) : null };
    this.names = [];
  }

  /** The name at that place, or undefined past the end. */
  async at(place) {
    while (place >= this.names.length && !this.isWhole) await (this.fetching ??= this.fetchMore());
    return this.names[place];
  }

  async fetchMore() {
    try {
      const { cracks, matching, progress } = await ask("queue", { ...this.filters, known: this.names });
      this.names.push(...cracks);
      this.length = Math.max(this.length ?? matching, this.names.length);
      this.isWhole = !cracks.length;
      showProgress(progress);
    } finally {
      this.fetching = null;
    }
  }

  /** A crack stops waiting wherever it is decided: after a click on it, or with its whole photo. */
  isWaiting(crack) {
    const wantsUndecided = ["unreviewed", "doubtful"].includes(this.filters.show);
    return Boolean(crack) && (crack.review === "unreviewed" || !wantsUndecided);
  }

  /** The first crack from that place on that still waits. */
  async waitingFrom(first) {
    for (let place = first; await this.at(place); place++) {
      const found = await lookUp(this.names[place]);
      if (this.isWaiting(found.crack)) return { ...found, place };
    }
    return null;
  }
}
