// Answers that are not yet submitted survive a reload, a break and a look at an earlier item.
const form = () => document.getElementById("answers");
const key = () => `draft ${document.getElementById("desk").dataset.person} ${form().getAttribute("action")}`;
const fields = () => [...form().querySelectorAll(".option input, textarea")];
const shape = () => form().querySelector(".questions").textContent;

function withStorage(use) {
  try {
    if (form()) use(localStorage);
  } catch (error) {
    // Storage may be full or switched off. Rating works without drafts.
    if (!(error instanceof DOMException)) throw error;
  }
}

export function saveDraft() {
  const values = fields().map((field) => (field.matches("textarea") ? field.value : field.checked));
  withStorage((storage) => storage.setItem(key(), JSON.stringify({ shape: shape(), values })));
}

export function forgetDraft() {
  withStorage((storage) => storage.removeItem(key()));
}

export function restoreDraft() {
  withStorage((storage) => {
    const draft = JSON.parse(storage.getItem(key()));
    if (draft?.shape !== shape()) return;
    fields().forEach((field, index) => {
      if (field.matches("textarea")) {
        field.value = draft.values[index];
        field.closest("details").open = Boolean(field.value);
      } else {
        field.checked = draft.values[index];
      }
    });
  });
}
