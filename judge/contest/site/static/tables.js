// Sorts, filters and pages the tables. Rows that are not shown leave the document, so thousands of them cost little.
// What a table shows follows from the address alone, as in ?runs.sort=-time&runs.filter=tiled, so Back and bookmarks work.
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

function columnKey(heading) {
  return heading.dataset.key ?? heading.textContent.split(",")[0].trim().toLowerCase().replace(/\s+/g, "-");
}

function enhance(box, number) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("thead th")];
  const keys = headings.map(columnKey);
  const search = box.querySelector("input");
  const group = box.querySelector("select");
  const status = box.querySelector("[role=status]");
  const more = box.querySelector(".paging button");
  const rows = [...body.rows].map((element) => ({ element, group: element.dataset.group, text: searchText(element) }));
  const firstSorts = headings.map((heading) => heading.getAttribute("aria-sort"));
  const groups = [...(group?.options ?? [])].map((option) => option.value || "all");
  const name = box.dataset.name || (number ? `table${number + 1}` : "");
  const parameter = (key) => (name ? `${name}.${key}` : key);
  const defaults = { sort: "", filter: "", show: groups[0] ?? "all", rows: box.dataset.firstRows };
  let state = defaults;
  let isTyping = false;

  function sortedRows() {
    const isDescending = state.sort.startsWith("-");
    const column = keys.indexOf(state.sort.slice(isDescending ? 1 : 0));
    headings.forEach((heading, index) => {
      const direction = column < 0 ? firstSorts[index] : index === column && (isDescending ? "descending" : "ascending");
      if (direction) heading.setAttribute("aria-sort", direction);
      else heading.removeAttribute("aria-sort");
    });
    return column < 0 ? rows : sorted(rows, column, isDescending ? -1 : 1);
  }

  function show() {
    const chosen = groups.includes(state.show) ? state.show : defaults.show;
    if (search && search.value !== state.filter) search.value = state.filter;
    if (group) group.selectedIndex = groups.indexOf(chosen);
    const words = state.filter.toLowerCase().split(/\s+/).filter(Boolean);
    const found = sortedRows().filter((row) => words.every((word) => row.text.includes(word)));
    const wanted = found.filter((row) => chosen === "all" || row.group === chosen);
    const shown = wanted.slice(0, Math.max(Number(state.rows) || 0, defaults.rows));
    body.replaceChildren(...shown.map((row) => row.element));
    more.hidden = shown.length === wanted.length;
    const count = (number) => number.toLocaleString("en");
    const sentences = [];
    if (!wanted.length) sentences.push("Nothing matches.");
    else if (words.length || !more.hidden) sentences.push(`Showing ${count(shown.length)} of ${count(wanted.length)}.`);
    if (found.length > wanted.length) {
      const everything = group.options[groups.indexOf("all")]?.text.replace(/ \(.*/, "");
      if (everything) sentences.push(`“${everything}” has ${count(found.length - wanted.length)} more.`);
    }
    status.textContent = sentences.join(" ");
  }

  function followAddress() {
    const given = new URLSearchParams(location.search);
    const before = JSON.stringify(state);
    state = Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, given.get(parameter(key)) ?? value]));
    isTyping = false;
    if (JSON.stringify(state) !== before) box.closest("details")?.setAttribute("open", "");
    show();
  }

  function change(changes, isNewStep = true) {
    state = { ...state, rows: defaults.rows, ...changes };
    isTyping = "filter" in changes;
    show();
    const address = new URL(location.href);
    for (const [key, value] of Object.entries(state)) {
      if (value === defaults[key]) address.searchParams.delete(parameter(key));
      else address.searchParams.set(parameter(key), value);
    }
    history[isNewStep ? "pushState" : "replaceState"](null, "", address);
  }

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...[...heading.childNodes].filter((node) => node.nodeName !== "SMALL"));
    heading.prepend(button);
    button.addEventListener("click", () => {
      const reversed = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
      change({ sort: ((reversed ?? heading.dataset.first) === "descending" ? "-" : "") + keys[column] });
    });
  });
  // A whole word is one step for Back, and not each letter.
  search?.addEventListener("input", () => change({ filter: search.value }, !isTyping));
  group?.addEventListener("change", () => change({ show: group.value || "all" }));
  more.addEventListener("click", () => {
    const before = body.rows.length;
    change({ rows: String(before + MORE_ROWS) }, false);
    // The button may be gone now, and the reader goes on from the first new row.
    body.rows[before].tabIndex = -1;
    body.rows[before].focus();
  });
  addEventListener("popstate", followAddress);
  followAddress();
  box.classList.add("ready");
}
