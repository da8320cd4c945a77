// Sorts, filters and pages the tables. Rows that are not shown leave the document, so thousands of them cost little.
"use strict";

const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

// Set before the body is parsed, so that the style sheet can spare the browser from laying out every row.
document.documentElement.classList.add("scripted");
document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".sortable").forEach(enhance));

function sortKey(cell) {
  const { number, text } = cell.dataset;
  if (number !== undefined) return number === "" ? null : Number(number);
  return (text ?? cell.textContent).trim() || null;
}

function sorted(rows, column, sign) {
  const compare = (a, b) => {
    // Empty cells go last in both directions.
    if (a.key === null || b.key === null) return (a.key === null) - (b.key === null);
    return sign * (typeof a.key === "number" ? a.key - b.key : collator.compare(a.key, b.key));
  };
  return rows.map((row) => ({ row, key: sortKey(row.element.cells[column]) })).sort(compare).map(({ row }) => row);
}

function searchText(element) {
  const names = [...element.cells].filter((cell) => !cell.matches(".number, .place"));
  return names.map((cell) => cell.textContent).join(" ").toLowerCase();
}

function enhance(box) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("thead th")];
  const search = box.querySelector("input");
  const group = box.querySelector("select");
  const status = box.querySelector("[role=status]");
  const more = box.querySelector(".paging button");
  const rows = [...body.rows].map((element) => ({ element, group: element.dataset.group, text: searchText(element) }));
  let ordered = rows;

  function show(limit = Number(box.dataset.firstRows)) {
    const words = (search?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const found = ordered.filter((row) => words.every((word) => row.text.includes(word)));
    const wanted = found.filter((row) => !group?.value || row.group === group.value);
    const shown = wanted.slice(0, limit);
    body.replaceChildren(...shown.map((row) => row.element));
    more.hidden = shown.length === wanted.length;
    const count = (number) => number.toLocaleString("en");
    const sentences = [];
    if (!wanted.length) sentences.push("Nothing matches.");
    else if (words.length || !more.hidden) sentences.push(`Showing ${count(shown.length)} of ${count(wanted.length)}.`);
    if (found.length > wanted.length) sentences.push(`“All runs” has ${count(found.length - wanted.length)} more.`);
    status.textContent = sentences.join(" ");
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const reversed = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
      const direction = reversed ?? heading.dataset.first ?? "ascending";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction);
      ordered = sorted(rows, column, direction === "ascending" ? 1 : -1);
      show();
    });
  });
  search?.addEventListener("input", () => show());
  group?.addEventListener("change", () => show());
  more.addEventListener("click", () => {
    const before = body.rows.length;
    show(before + MORE_ROWS);
    // The button may be gone now, and the reader goes on from the first new row.
    body.rows[before].tabIndex = -1;
    body.rows[before].focus();
  });
  show();
  box.classList.add("ready");
}
