// Conveniences for the console. Every page works without them.
"use strict";

// keepCurrent adds and removes the inbox's cards. It leaves the others alone, with what is typed in them.
function keepCurrent(inbox) {
  const title = document.title;

  function merge(page) {
    const fresh = [...page.getElementById("inbox").children];
    const ids = new Set(fresh.map((card) => card.id));
    const gone = [...inbox.children].filter((card) => !ids.has(card.id));
    gone.forEach((card) => card.remove());
    inbox.append(...fresh.filter((card) => !document.getElementById(card.id)));
    if (gone.some((card) => card.matches(".approval"))) {
      // Cards have moved, and a click meant for one must not land on the next.
      inbox.inert = true;
      setTimeout(() => (inbox.inert = false), 600);
    }
    const [pages, freshPages] = [document, page].map((root) => root.getElementById("pages"));
    if (!pages.isEqualNode(freshPages)) pages.replaceWith(freshPages);
    const count = page.getElementById("waiting");
    document.title = count.hidden ? title : `(${count.textContent}) ${title}`;
    document.getElementById("waiting").replaceWith(count);
  }

  async function poll() {
    try {
      const response = await fetch(inbox.dataset.live, { headers: { "X-Toolward-Background": "1" } });
      if (response.redirected) return location.assign(response.url); // the session has ended
      if (response.ok) merge(new DOMParser().parseFromString(await response.text(), "text/html"));
    } catch {
      // The console is restarting, or the network is down. The next poll may do better.
    }
    setTimeout(poll, document.hidden ? 5000 : 1000);
  }
  setTimeout(poll, 1000);
}

document.querySelectorAll("[data-live]").forEach(keepCurrent);
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});
document.addEventListener("change", ({ target }) => {
  const most = target.matches(".modes [value=limit]") && target.closest(".tool-row").querySelector(".rate input");
  if (most && !most.value) most.value = "30";
});
// After a refusal the message matters more than the place that the form was sent from.
addEventListener("load", () => document.querySelector(".alert[role=alert]")?.scrollIntoView({ block: "center" }));
if (!location.hash) document.querySelector(".tool-row.open")?.scrollIntoView({ block: "center" });
