// Conveniences for browsers that run scripts. Every page works without them.
"use strict";

function offerCopying(button) {
  const code = button.closest("figure").querySelector("code");
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent + (code.matches(".json") ? "\n" : ""));
      button.textContent = "Copied";
    } catch {
      // Plain HTTP has no clipboard, so leave the text ready for the keyboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function offerSuggestions(input) {
  const list = element("div", { id: "suggestions", className: "suggestions", role: "listbox", ariaLabel: "Suggestions" });
  let active = -1;
  let pending;

  function activate(index) {
    active = index;
    [...list.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function show(suggestions) {
    list.replaceChildren(...suggestions.map((s, i) =>
      element("a", { id: `suggestion-${i}`, href: s.href, role: "option", tabIndex: -1 },
        element("b", { className: s.kind }, s.label),
        element("span", {}, s.detail),
        element("span", { className: `badge tone-${s.tone}` }, s.verdict))));
    list.hidden = suggestions.length === 0;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function close() {
    pending?.abort();
    show([]);
  }

  input.addEventListener("input", () => {
    const query = input.value.trim();
    if (query.length < 2) return close();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    setTimeout(async () => {
      try {
        const response = await fetch("/suggest?q=" + encodeURIComponent(query), { signal });
        show(response.ok ? await response.json() : []);
      } catch {
        if (!signal.aborted) show([]);
      }
    }, 90);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const places = list.children.length + 1; // the box itself is one
    if (list.hidden || event.isComposing) return;
    if (step) activate(((active + 1 + step + places) % places) - 1);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.form.addEventListener("submit", (event) => {
    if (active < 0) return;
    event.preventDefault();
    list.children[active].click();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the blur would come first

  input.role = "combobox";
  input.ariaAutoComplete = "list";
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  show([]);
}

// While a crawl is under way, the parts around its card are fetched again, and those that have changed are replaced.
async function followCrawl(region) {
  let shown = [...region.children].map((part) => part.outerHTML);
  while (region.querySelector("[data-crawling]")) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const response = document.hidden ? null : await fetch(location.href, { cache: "no-store" }).catch(() => null);
    if (response?.redirected) return location.replace(response.url);
    const text = response?.ok && (await response.text().catch(() => ""));
    if (!text) continue;
    const fresh = [...new DOMParser().parseFromString(text, "text/html").querySelector("main > .sections").children];
    const before = [...region.children];
    const markup = fresh.map((part) => part.outerHTML);
    const parts = fresh.map((part, i) => before[shown.indexOf(markup[i])] ?? part);
    before.filter((part) => !parts.includes(part)).forEach((part) => part.remove());
    parts.forEach((part, i) => {
      if (before.includes(part)) return; // moving it would take its focus away
      region.insertBefore(part, region.children[i] ?? null);
      part.querySelectorAll("[data-copy]").forEach(offerCopying);
    });
    shown = markup;
  }
}

document.querySelectorAll("[data-crawling]").forEach((card) => followCrawl(card.parentElement));
document.querySelectorAll("[data-copy]").forEach(offerCopying);
document.querySelectorAll("[data-suggest]").forEach(offerSuggestions);
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("q");
  if (search && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});
