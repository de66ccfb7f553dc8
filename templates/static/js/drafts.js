// Keeps the builder's unsaved form in this browser, and brings it back. It needs console.js.
"use strict";

const drafts = shelf("localStorage", "draft ");
const saving = shelf("sessionStorage", "saving ");
const draftLifetime = 30 * 24 * 3600 * 1000;
const unkeptFields = ["csrf", "once", "tool", "arguments"]; // a tried call may hold a secret

const builder = () => document.querySelector("form.builder");
const draftKey = () => builder().elements.draft.value;
let atRisk = false; // the storage has refused the draft

function keepDraft() {
  const fields = [...new FormData(builder())].filter(([name]) => !unkeptFields.includes(name));
  atRisk = !drafts.put(draftKey(), { fields, time: Date.now() });
  document.getElementById("draft-offered").hidden = true;
}

// resumeDraft has the console lay the kept form out again, so that it is checked against the policy as that is now.
async function resumeDraft() {
  const form = builder();
  const { fields } = drafts.get(draftKey());
  const body = new URLSearchParams([...fields, ["csrf", form.elements.csrf.value], ["do", "resume"]]);
  form.inert = true;
  const text = await fetch(form.action, { method: "POST", body }).then((response) => response.text()).catch(() => "");
  const resumed = parsePage(text).querySelector(".console:has(form.builder)");
  form.inert = false;
  if (resumed) form.closest(".console").replaceWith(resumed);
  if (builder().dataset.state === "unchanged") drafts.drop(draftKey());
  else document.getElementById(resumed ? "draft-restored" : "draft-offered").hidden = false;
}

function openBuilder(form) {
  const { state, address } = form.dataset;
  if (state === "edited") keepDraft();
  if (state === "unchanged") drafts.drop(draftKey());
  if (state === "edited" || state === "unchanged") history.replaceState(null, "", address + location.hash); // or Back and Reload would post again
  else if (drafts.get(draftKey()) && state === "requested") document.getElementById("draft-offered").hidden = false;
  else if (drafts.get(draftKey())) resumeDraft();

  for (const type of ["input", "change"]) {
    document.addEventListener(type, ({ target }) => target.form === builder() && !unkeptFields.includes(target.name) && keepDraft());
  }
  document.addEventListener("submit", ({ submitter, defaultPrevented }) => {
    if (defaultPrevented || submitter?.form !== builder()) return;
    if (submitter.id === "save") {
      keepDraft();
      saving.put("key", draftKey());
    }
    atRisk = false;
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-resume]")) resumeDraft();
    if (!target.matches("[data-discard]") || !confirm("Discard this draft?")) return;
    drafts.drop(draftKey());
    atRisk = false;
    location.reload();
  });
  addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
}

// A draft goes once the console has confirmed its saving, after a month, or when its author signs out.
if (new URLSearchParams(location.search).get("done") === "saved") drafts.drop(saving.get("key"));
saving.drop("key");
drafts.keys().filter((key) => !(Date.now() - drafts.get(key)?.time < draftLifetime)).forEach(drafts.drop);
document.querySelector('[action="/console/sign-out"]')?.addEventListener("submit", (event) => {
  if (drafts.keys().length > 0 && !confirm("Signing out discards the unsaved policy drafts in this browser. Sign out?")) {
    event.preventDefault();
    return event.stopPropagation();
  }
  drafts.keys().forEach(drafts.drop);
});
if (builder()) openBuilder(builder());
