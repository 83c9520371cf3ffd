// The rating page: what happens when an item arrives, and before its answers leave.
import { forgetDraft, restoreDraft, saveDraft } from "./drafts.js";
import "./keys.js";
import { showRaw } from "./raw.js";
import { showTrouble } from "./sending.js";

const desk = document.getElementById("desk");

function arrive() {
  restoreDraft();
  showRaw();
  const conversation = document.getElementById("conversation");
  const rated = conversation?.querySelector(".rated");
  window.scrollTo(0, 0);
  conversation?.focus({ preventScroll: true });
  // A long reply opens at the message that it answers, and never at its own end.
  if (rated && rated.getBoundingClientRect().top > innerHeight - 160) {
    const before = rated.previousElementSibling;
    (before.offsetHeight < innerHeight / 2 ? before : rated).scrollIntoView();
  }
  const words = ["status", "position"].map((id) => document.getElementById(id).textContent);
  document.getElementById("announcer").textContent = words.filter(Boolean).join(". ");
}

function firstUnanswered(form) {
  const open = [...form.querySelectorAll("[data-required]")].filter((x) => !x.querySelector(":checked"));
  for (const question of open) question.classList.add("unanswered");
  return open[0];
}

desk.addEventListener("change", ({ target }) => {
  const question = target.closest(".question");
  if (question && target.checked) {
    // "None of these" and a tick exclude each other.
    const others = "none" in target.dataset ? "input:not([data-none])" : "[data-none]";
    for (const input of question.querySelectorAll(others)) input.checked = false;
    question.classList.remove("unanswered");
    if (!desk.querySelector(".unanswered, [data-unsent]")) showTrouble("");
  }
  saveDraft();
});
desk.addEventListener("input", ({ target }) => target.matches("textarea") && saveDraft());

desk.addEventListener("htmx:beforeRequest", (event) => {
  const question = event.detail.elt.id === "answers" && firstUnanswered(event.detail.elt);
  if (!question) return;
  event.preventDefault();
  const none = question.querySelector("[data-none]")?.nextElementSibling.textContent;
  showTrouble(`Choose an answer for “${question.dataset.title}”${none ? `, or “${none}”` : ""}.`);
  question.scrollIntoView({ block: "nearest" });
});

desk.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap && detail.requestConfig.verb === "post") forgetDraft();
});

desk.addEventListener("htmx:afterSettle", () => {
  // The guide came with the page, so a new version of the scheme needs the page again.
  const version = desk.querySelector("[data-version]")?.dataset.version;
  const stale = version && version !== document.getElementById("guide").dataset.version;
  history.replaceState(null, "", location.pathname.replace(/(rate|adjudicate)\/[^/]+\/$/, "$1/"));
  if (stale) location.reload();
  else arrive();
});

arrive();
