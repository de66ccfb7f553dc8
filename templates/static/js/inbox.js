// Keeps the inbox current, without disturbing a note. It needs site.js and console.js.
"use strict";

function keepCurrent(inbox) {
  const title = document.title;
  // Notes are kept by call, so they outlast a reload, and follow a call that the agent makes again.
  const notes = shelf("sessionStorage", "note ");
  const noteOf = (card) => card.querySelector("[name=note]");

  function fillNote(card) {
    if (noteOf(card)) noteOf(card).value = notes.get(card.dataset.call) ?? noteOf(card).value;
  }

  // retire removes a card whose call no longer waits, unless it holds a note. It reports whether cards have moved.
  function retire(card) {
    const note = noteOf(card);
    if (!note?.value && note !== document.activeElement) {
      card.remove();
      return Boolean(note);
    }
    card.classList.add("ended");
    card.querySelector(".ending").hidden = false;
    card.querySelectorAll("form button").forEach((button) => (button.disabled = true));
    return false;
  }

  function admit(card) {
    card.querySelectorAll("[data-copy]").forEach(offerCopying);
    const earlier = [...inbox.querySelectorAll(".ended")].find((ended) => ended.dataset.call === card.dataset.call);
    if (!earlier) {
      inbox.append(card);
      return fillNote(card);
    }
    const note = noteOf(earlier);
    const typing = note === document.activeElement;
    noteOf(card).replaceWith(note);
    earlier.replaceWith(card);
    if (typing) note.focus();
  }

  function merge(page) {
    const fresh = [...page.getElementById("inbox").children];
    const ids = new Set(fresh.map((card) => card.id));
    if ([...inbox.children].filter((card) => !ids.has(card.id)).map(retire).includes(true)) {
      // A click meant for one card must not land on the next.
      inbox.classList.add("moving");
      setTimeout(() => inbox.classList.remove("moving"), 600);
    }
    fresh.filter((card) => document.getElementById(card.id)?.matches(".ended") ?? true).forEach(admit);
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
      if (response.ok) merge(parsePage(await response.text()));
    } catch {
      // The console is restarting, or the network is down. The next poll may do better.
    }
    setTimeout(poll, document.hidden ? 5000 : 1000);
  }

  [...inbox.children].forEach(fillNote);
  inbox.addEventListener("input", ({ target }) => notes.put(target.closest(".approval").dataset.call, target.value));
  inbox.addEventListener("submit", ({ target }) => notes.drop(target.closest(".approval").dataset.call));
  setTimeout(poll, 1000);
}

document.querySelectorAll("[data-live]").forEach(keepCurrent);
