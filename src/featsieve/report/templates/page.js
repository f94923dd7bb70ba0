const alphabet = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, isNumber) {
  const [first, second] = [a, b].map((cell) => cell.textContent.trim());
  if (!isNumber) return alphabet.compare(first, second);
  const [x, y] = [first, second].map((text) => parseFloat(text.replace("−", "-").replaceAll(",", "")));
  return (isNaN(x) ? -Number.MAX_VALUE : x) - (isNaN(y) ? -Number.MAX_VALUE : y);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const [body, column] = [table.tBodies[0], heading.cellIndex];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isNumber = heading.classList.contains("number");
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column], isNumber)));
}

// A table is fixed if the order of its rows has a meaning.
for (const table of document.querySelectorAll("table:not(.fixed):has(tbody tr:nth-child(5))")) {
  table.classList.add("sortable");
  for (const heading of table.tHead.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(heading));
    heading.append(button);
  }
}

// A notebook's frame has no navigator.clipboard, but may copy a selection.
for (const button of document.querySelectorAll("button.copy")) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", () => {
    const field = Object.assign(document.createElement("textarea"), { value: button.dataset.text, readOnly: true });
    button.after(field);
    field.select();
    if (!document.execCommand("copy")) return; // the text stays, selected
    field.remove();
    button.focus();
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
}

for (const link of document.querySelectorAll("a.save")) {
  link.href = link.closest("figure").querySelector("img").src;
}

// Whatever is wider than the screen says so, and can be scrolled from the keyboard.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const wide = target.scrollWidth > target.clientWidth + 1;
    target.classList.toggle("wide", wide);
    target.tabIndex = wide ? 0 : -1;
  }
});
document.querySelectorAll(".scrolling").forEach((box) => widths.observe(box));
