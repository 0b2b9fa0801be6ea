// Every page reads without this. It adds local times, live updates, copy buttons and the controls.

import { enableControls } from "./controls.js";
import { keepFresh, localiseTimes, toast } from "./page.js";

/** @param {MouseEvent} event */
async function copyCommand(event) {
  const code = event.target instanceof Element && event.target.closest("[data-copy]")?.previousElementSibling;
  if (!code) return;
  getSelection()?.selectAllChildren(code);
  // Browsers open the clipboard only to pages on HTTPS or on this machine.
  if (!isSecureContext) return toast("Selected: press Ctrl+C or ⌘C.");
  await navigator.clipboard.writeText(code.textContent ?? "");
  toast("Copied.");
}

localiseTimes(document);
enableControls();
document.addEventListener("click", copyCommand);
if (document.getElementById("log")) (await import("./log.js")).enhanceViewer();
else keepFresh();
