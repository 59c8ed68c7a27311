// Tables. A column is { title, cell(row), class?, key(row)?, ascending? }.
// A key is [group, value]: groups keep their order whichever way the values run, so units never mix.

const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

const tableRow = (columns, row) =>
  html(
    "tr",
    {},
    columns.map((column) => html("td", { class: column.class }, column.cell(row))),
  );

const headCell = (column, content) => html("th", { scope: "col", class: column.class }, content);

function plainTable(columns, rows) {
  const head = html(
    "tr",
    {},
    columns.map((column) => headCell(column, column.title)),
  );
  return html(
    "table",
    {},
    html("thead", {}, head),
    html(
      "tbody",
      {},
      rows.map((row) => tableRow(columns, row)),
    ),
  );
}

function sortedBy(rows, column, ascending) {
  const sign = ascending ? 1 : -1;
  const compare = (a, b) => (typeof a === "string" ? naturalOrder(a, b) : a - b);
  return rows
    .map((row) => [...column.key(row), row])
    .sort((a, b) => a[0] - b[0] || sign * compare(a[1], b[1]))
    .map((keyed) => keyed[2]);
}

/** Sorts by its headings, shows a page at a time, and moves its selection with the arrow keys. */
class ListTable {
  static PAGE_SIZE = 100;

  constructor(container, { label, columns, sortTitle, onSelect, onSort }) {
    Object.assign(this, { columns, onSelect, onSort, given: [], rows: [], first: 0, selected: null });
    this.sortColumn = columns.find((column) => column.title === sortTitle);
    this.ascending = Boolean(this.sortColumn.ascending);
    this.heads = columns.map((column) =>
      headCell(column, html("button", { onclick: () => this.sortBy(column) }, column.title)),
    );
    this.body = html(
      "tbody",
      onSelect ? { class: "selectable", onkeydown: (event) => this.onKey(event) } : {},
    );
    const head = html("thead", {}, html("tr", {}, this.heads));
    const table = html("table", { "aria-label": label }, head, this.body);
    this.scroller = html("div", { class: "scroller" }, table);
    this.range = html("span", { role: "status" });
    this.turners = [-1, 1].map((step) =>
      html("button", { onclick: () => this.turn(step) }, step < 0 ? "Previous" : "Next"),
    );
    const turners = html("span", { class: "joined" }, this.turners);
    // Showing the selected photo can change the list's height after the key was pressed.
    new ResizeObserver(() => this.body.querySelector(":focus-visible") && this.keepInView()).observe(
      this.scroller,
    );
    container.replaceChildren(this.scroller, html("div", { class: "pager" }, this.range, turners));
  }

  setRows(rows) {
    this.given = rows;
    this.rows = sortedBy(rows, this.sortColumn, this.ascending);
    this.showPage(0);
  }

  sortBy(column) {
    this.ascending = column === this.sortColumn ? !this.ascending : Boolean(column.ascending);
    this.sortColumn = column;
    this.setRows(this.given);
    this.onSort?.();
  }

  turn(step) {
    this.showPage(this.first + step * ListTable.PAGE_SIZE);
  }

  showPage(first) {
    this.first = first;
    const page = this.rows.slice(first, first + ListTable.PAGE_SIZE);
    this.elements = new Map(page.map((row) => [row, tableRow(this.columns, row)]));
    if (this.onSelect) this.elements.forEach((element, row) => (element.onclick = () => this.select(row)));
    this.body.replaceChildren(...this.elements.values());
    this.scroller.scrollTop = 0;
    const total = whole(this.rows.length);
    this.range.textContent = page.length
      ? `${whole(first + 1)}–${whole(first + page.length)} of ${total}`
      : "Nothing matches";
    this.turners[0].disabled = first === 0;
    this.turners[1].disabled = first + page.length === this.rows.length;
    this.turners[0].parentNode.hidden = page.length === this.rows.length;
    this.heads.forEach((head, index) => {
      const direction = this.ascending ? "ascending" : "descending";
      head.setAttribute("aria-sort", this.columns[index] === this.sortColumn ? direction : "none");
    });
    this.markSelected();
  }

  markSelected() {
    if (!this.onSelect) return;
    const tabStop = this.elements.has(this.selected) ? this.selected : this.rows[this.first];
    for (const [row, element] of this.elements) {
      element.setAttribute("aria-current", row === this.selected);
      element.tabIndex = row === tabStop ? 0 : -1;
    }
  }

  select(row, options) {
    this.selected = row;
    const index = this.rows.indexOf(row);
    if (index >= 0 && !this.elements.has(row)) this.showPage(index - (index % ListTable.PAGE_SIZE));
    this.markSelected();
    if (index >= 0) this.reveal(this.elements.get(row));
    this.onSelect(row, options);
  }

  /** Scrolls the list alone; scrollIntoView would move the whole page too. */
  reveal(element) {
    const [frame, row] = [this.scroller, element].map((each) => each.getBoundingClientRect());
    const top = frame.top + this.heads[0].closest("thead").offsetHeight;
    this.scroller.scrollTop += Math.min(row.top - top, 0) + Math.max(row.bottom - frame.bottom, 0);
  }

  onKey(event) {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9, Enter: 0 };
    if (!(event.key in steps)) return;
    event.preventDefault();
    const index = this.first + event.target.sectionRowIndex + steps[event.key];
    const row = this.rows[Math.min(Math.max(index, 0), this.rows.length - 1)];
    this.select(row);
    this.elements.get(row).focus({ preventScroll: true });
    this.keepInView();
  }

  keepInView() {
    this.reveal(document.activeElement);
    document.activeElement.scrollIntoView({ block: "nearest" });
  }
}
