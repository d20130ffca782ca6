// Searches, filters and pages the table of tasks. The URL holds the choices, so that a link
// or the Back button brings them back.
"use strict";

const byId = (id) => document.getElementById(id);
const form = byId("filters");
const fields = [...form.querySelectorAll("input, select")];
const pageSize = Number(byId("list").dataset.page);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const rows = [...byId("list").tBodies[0].rows];
let texts; // The searchable text of each row, built on the first search.
let shown = rows.slice(0, pageSize);
let page = 1;

function matching() {
  const words = fold(form.elements.q.value).split(/\s+/).filter(Boolean);
  const filters = fields.filter((field) => field.name !== "q" && field.value);
  if (words.length) {
    texts ??= rows.map((row) => fold(`${row.cells[0].textContent} ${Object.values(row.dataset)}`));
  }
  return rows.filter(
    (row, n) =>
      words.every((word) => texts[n].includes(word)) &&
      filters.every(({ name, value }) => has(row.dataset[name], value)),
  );
}

function has(values, value) {
  return values === value || values.split("\t").includes(value);
}

function draw() {
  const found = matching();
  const pages = Math.max(1, Math.ceil(found.length / pageSize));
  page = Math.min(Math.max(page, 1), pages);
  const first = (page - 1) * pageSize;
  for (const row of shown) row.hidden = true;
  shown = found.slice(first, first + pageSize);
  for (const row of shown) row.hidden = false;

  const number = (n) => n.toLocaleString("en");
  const range = pages > 1 ? `${number(first + 1)}–${number(first + shown.length)} of ` : "";
  byId("showing").textContent = `${range}${number(found.length)} task${found.length === 1 ? "" : "s"}`;
  byId("nothing").hidden = found.length > 0;
  for (const [id, end] of [["previous", 1], ["next", pages]]) {
    byId(id).hidden = pages === 1;
    byId(id).setAttribute("aria-disabled", page === end);
  }
}

function goToPage(number) {
  page = number;
  draw();
  const chosen = new URLSearchParams(fields.filter((f) => f.value).map((f) => [f.name, f.value]));
  if (page > 1) chosen.set("page", page);
  history.replaceState(null, "", `#${chosen}`);
}

function readUrl() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) {
    field.value = chosen.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  page = Number.parseInt(chosen.get("page")) || 1;
  draw();
}

form.addEventListener("input", () => goToPage(1));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => {
  for (const field of fields) field.value = "";
  goToPage(1);
  form.elements.q.focus();
});
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    goToPage(page + step);
    byId("tasks").scrollIntoView();
  });
}
addEventListener("hashchange", () => {
  if (byId(location.hash.slice(1))) return; // It names a place on the page.
  readUrl();
  if (location.hash) byId("tasks").scrollIntoView();
});
readUrl();
