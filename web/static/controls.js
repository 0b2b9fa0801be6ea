// Sends the operator's forms to the API. The token stays in this tab's storage and is never a cookie, so no
// other site can make the browser act with it.

import { refresh, toast } from "./page.js";

const TOKEN_KEY = "trunkwatch-token";

/**
 * @param {string} note
 * @returns {Promise<string | null>} Null when the reader gives up.
 */
async function askForToken(note) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("token-dialog"));
  const input = /** @type {HTMLInputElement} */ (dialog.querySelector("input"));
  document.getElementById("token-note")?.replaceChildren(note);
  input.value = dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue ? input.value.trim() : null;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<string>} What to tell the reader.
 */
async function send(form) {
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  const url = form.action;
  let token = sessionStorage.getItem(TOKEN_KEY) ?? (await askForToken("This tab keeps it until it is closed."));
  while (token !== null) {
    // A header is bytes, and the server's token is UTF-8.
    const bytes = String.fromCharCode(...new TextEncoder().encode(token));
    const headers = { Authorization: `Bearer ${bytes}`, "Content-Type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body });
    /** @type {{message?: string, error?: string}} */
    const answer = await response.json();
    if (response.status !== 401 && response.status !== 403) {
      sessionStorage.setItem(TOKEN_KEY, token);
      return answer.message ?? `Refused: ${answer.error}.`;
    }
    sessionStorage.removeItem(TOKEN_KEY);
    token = await askForToken("That token is wrong.");
  }
  return "";
}

/** Takes over every form that posts. */
export function enableControls() {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
    event.preventDefault();
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    form.closest("details")?.removeAttribute("open");
    toast(await send(form).catch(() => "The server didn't answer."));
    await refresh();
  });
}
