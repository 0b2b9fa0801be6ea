// The log viewer: follows a running step, and loads earlier and later lines in place.

import { fetchPage, morph, pause } from "./page.js";

const POLL_MS = 1000;
const MOST_ROWS = 5000;

/**
 * @param {string} id
 * @param {Document} page
 */
function byId(id, page = document) {
  return /** @type {HTMLElement} */ (page.getElementById(id));
}

/**
 * The windows of the log that a page holds, in order.
 * @param {Document} page
 */
function windows(page = document) {
  return /** @type {HTMLElement[]} */ ([...byId("log", page).children]);
}

/** @param {Record<string, string | undefined>} place */
function fetchWindow(place) {
  const url = new URL(location.pathname, location.href);
  const find = new URLSearchParams(location.search).get("find");
  for (const [name, value] of Object.entries({ ...place, find })) if (value) url.searchParams.set(name, value);
  return fetchPage(url);
}

/**
 * Runs a change above the lines in view without moving them.
 * @param {() => void} change
 */
function keepingPlace(change) {
  const before = byId("log-foot").getBoundingClientRect().top;
  change();
  scrollBy(0, byId("log-foot").getBoundingClientRect().top - before);
}

/** @param {Document} page */
function takeHeadAndFoot(page) {
  keepingPlace(() => morph(byId("log-head"), byId("log-head", page)));
  morph(byId("log-foot"), byId("log-foot", page));
  for (const name of ["data-running", "data-owner-running"]) {
    byId("log").toggleAttribute(name, byId("log", page).hasAttribute(name));
  }
}

async function loadEarlier() {
  const [first] = windows();
  const page = await fetchWindow({ until: first.dataset.start });
  if (!page || windows()[0] !== first) return;
  keepingPlace(() => {
    if (!page.getElementById("earlier")) byId("earlier").remove();
    first.before(...windows(page));
  });
}

async function loadLater() {
  const [last] = windows().slice(-1);
  const page = await fetchWindow({ from: last.dataset.resume });
  if (!page || last !== byId("log").lastElementChild) return;
  const [fresh] = windows(page);
  const news = fresh.dataset.resume !== last.dataset.resume || fresh.textContent !== unfinishedRow(last)?.textContent;
  if (news && fresh.hasChildNodes()) {
    unfinishedRow(last)?.remove();
    if (!last.hasChildNodes()) last.remove();
    byId("log").append(fresh);
  }
  takeHeadAndFoot(page);
}

/**
 * A line that was still being written, and that the next window has again.
 * @param {HTMLElement} lines
 */
function unfinishedRow(lines) {
  return lines.hasAttribute("data-unfinished") ? lines.lastElementChild : null;
}

/** Shows only the last lines, when there have come to be too many or they come too fast. */
async function skipToEnd() {
  const page = await fetchWindow({ end: "1" });
  if (!page) return;
  document.getElementById("earlier")?.remove();
  byId("log").replaceChildren(...windows(page));
  const earlier = page.getElementById("earlier");
  if (earlier) byId("log").before(earlier);
  takeHeadAndFoot(page);
}

async function follow() {
  const isAtEnd = () => byId("log-foot").getBoundingClientRect().top < innerHeight;
  const hasLater = () => document.getElementById("later") !== null;
  while (byId("log").matches("[data-running], [data-owner-running]")) {
    await pause(POLL_MS);
    const crowded = byId("log").querySelectorAll(".lines > div").length > MOST_ROWS;
    const following = isAtEnd();
    if (hasLater() || (crowded && !following)) continue;
    const top = scrollY;
    await loadLater();
    // A reader who has scrolled up meanwhile is left there.
    if (!following || scrollY < top - 100) continue;
    if (crowded || hasLater()) await skipToEnd();
    byId("log-foot").scrollIntoView({ block: "nearest" });
  }
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.id === "earlier") loadEarlier();
  else if (link.id === "later") loadLater();
  else if (link.parentElement?.matches(".lines > div")) {
    document.querySelector(".focus")?.classList.remove("focus");
    link.parentElement.classList.add("focus");
    history.scrollRestoration = "manual"; // A reload gets another window, in which this place means nothing.
    history.replaceState(null, "", link.href);
  } else return;
  event.preventDefault();
}

/** Keeps the control that led here under the keyboard, so that Enter goes on to the next match. */
function keepToolbarFocus() {
  const key = "trunkwatch-log-button";
  const toolbar = /** @type {HTMLFormElement} */ (document.querySelector(".toolbar"));
  toolbar.addEventListener("submit", ({ submitter }) => {
    sessionStorage.setItem(key, submitter?.getAttribute("value") ?? "");
  });
  const used = [...toolbar.querySelectorAll("button")].find((button) => button.value === sessionStorage.getItem(key));
  sessionStorage.removeItem(key);
  // The jump to the anchor takes the focus away until the page has loaded.
  const focus = () => setTimeout(() => used?.focus({ preventScroll: true }));
  if (document.readyState === "complete") focus();
  else addEventListener("load", focus);
}

/** Starts all of the above. */
export function enhanceViewer() {
  if (!location.hash || history.scrollRestoration === "manual") document.getElementById("at")?.scrollIntoView();
  history.scrollRestoration = "auto";
  document.addEventListener("click", onClick);
  keepToolbarFocus();
  follow();
}
