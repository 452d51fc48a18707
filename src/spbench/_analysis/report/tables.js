"use strict";

// A cell's data-value is its number. Cells without a number sort last, and by their text.
function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, number: parseFloat(cell.dataset.value), text: cell.textContent };
  });
  keyed.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (isNaN(a.number) ? byText(a.text, b.text) : a.number - b.number),
  );
  table.tBodies[0].append(...keyed.map((each) => each.row));
}

// A row stays if its text cells have every word. A word such as nthreads=1 does not match nthreads=16.
function filterBy(table, query, count) {
  const patterns = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return new RegExp(/=[\d.]+$/.test(word) ? `${literal}(?![\\d.])` : literal);
  });
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const text = [...row.querySelectorAll(".text")].map((cell) => cell.textContent).join(" ");
    row.hidden = !patterns.every((each) => each.test(text.toLowerCase()));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  count.textContent = patterns.length ? `${shown} of ${rows.length} rows` : "";
}

for (const table of document.querySelectorAll("table.sortable")) {
  if (table.tBodies[0].rows.length < 2) continue;
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
  const [line, input, count] = ["p", "input", "output"].map((tag) => document.createElement(tag));
  Object.assign(input, { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  input.addEventListener("input", () => filterBy(table, input.value, count));
  line.className = "filter";
  line.append(input, count);
  table.parentElement.before(line);
}
