const alphabet = new Intl.Collator(undefined, { numeric: true });

function compare(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  return alphabet.compare(a.textContent.trim(), b.textContent.trim());
}

function sortBy(heading) {
  const table = heading.closest("table");
  const [body, column] = [table.tBodies[0], heading.cellIndex];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelector("[aria-sort]").removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

for (const button of document.querySelectorAll(".sortable thead button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
