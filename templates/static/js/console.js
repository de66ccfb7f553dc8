// Conveniences for the console. Every page works without them.
"use strict";

// Pages show times in the zone that this cookie names.
document.cookie = `toolward_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/console; max-age=31536000; samesite=lax`;

// shelf wraps a browser's storage, which may be full or switched off. put reports whether it worked.
function shelf(kind, prefix) {
  const attempt = (f, otherwise) => {
    try {
      return f(window[kind]);
    } catch {
      return otherwise;
    }
  };
  return {
    get: (key) => attempt((s) => JSON.parse(s.getItem(prefix + key)), null),
    put: (key, value) => attempt((s) => (s.setItem(prefix + key, JSON.stringify(value)), true), false),
    drop: (key) => attempt((s) => s.removeItem(prefix + key)),
    keys: () => attempt((s) => Object.keys(s).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)), []),
  };
}

const parsePage = (text) => new DOMParser().parseFromString(text, "text/html");

// On a phone each row of a table is a block, in which a cell shows its column's heading.
function labelCells(table) {
  const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent);
  for (const row of table.querySelectorAll("tbody tr")) {
    let column = 0;
    for (const cell of row.cells) {
      if (column > 0 && headings[column] && headings[column] !== "Actions") cell.dataset.label = headings[column];
      column += cell.colSpan;
    }
  }
  table.classList.add("stacks");
}

// sent holds the button that each form was last sent with, for as long as a second click is taken for a slip.
let sent = new WeakMap();
addEventListener("pageshow", () => (sent = new WeakMap()));
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm;
  if (sent.get(form) === submitter || (question && !confirm(question))) return event.preventDefault();
  if (form.method !== "post") return;
  sent.set(form, submitter);
  setTimeout(() => sent.delete(form), 3000);
});

document.addEventListener("change", ({ target }) => {
  const most = target.matches(".modes [value=limit]") && target.closest(".tool-row").querySelector(".rate input");
  if (most && !most.value) most.value = "30";
  // The log takes a period or dates.
  if (!target.matches("#log-filters :is([name=period], [type=date])") || !target.value) return;
  target.form.querySelectorAll(target.type === "date" ? "[name=period]" : "[type=date]").forEach((other) => (other.value = ""));
});

document.querySelectorAll(".table table").forEach(labelCells);
// After a refusal the message matters more than the place that the form was sent from.
addEventListener("load", () => document.querySelector(".alert[role=alert]")?.scrollIntoView({ block: "center" }));
if (!location.hash) document.querySelector(".tool-row.open")?.scrollIntoView({ block: "center" });
