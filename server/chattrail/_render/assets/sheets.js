// Loads a chat in sheets of messages, and updates them without moving what is being read.

import { fetchPart, showError, start } from "./host.js";
import { localizeTimes } from "./times.js";

export const sheets = document.getElementsByClassName("sheet");
/** The search whose words are marked, and the folds that the reader opened or closed, by id. */
export const viewState = { query: start.query ?? "", folds: {} };

const sheetLoads = new WeakMap();
const serverHtml = new WeakMap();
const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && loadSheet(entry.target)),
  { root: document, rootMargin: "100% 0px" },
);

/** Start loading each sheet when it comes near the window. */
export function watchSheets() {
  nearby.disconnect();
  for (const sheet of sheets) nearby.observe(sheet);
}

/** Load a sheet if it is stale. Resolves when that has succeeded or failed. */
export function loadSheet(sheet) {
  if (sheet.hasAttribute("data-stale")) {
    sheet.removeAttribute("data-stale");
    const earlier = sheetLoads.get(sheet) ?? Promise.resolve();
    sheetLoads.set(
      sheet,
      earlier.then(() => fetchSheet(sheet)),
    );
  }
  return sheetLoads.get(sheet);
}

async function fetchSheet(sheet) {
  const index = [...sheets].indexOf(sheet);
  if (index < 0) return;
  try {
    const { html } = await fetchPart({ kind: "sheet", index, query: viewState.query });
    preserveScroll(() => {
      updateChildren(sheet, html);
      sheet.classList.remove("placeholder");
    });
    sheet.dispatchEvent(new Event("sheetloaded", { bubbles: true }));
  } catch (error) {
    sheet.toggleAttribute("data-stale", true);
    showError(error);
  }
}

export function sheetOf(position) {
  const index = Math.floor(position / (start.sheetSize ?? Infinity));
  return sheets[Math.max(0, Math.min(index, sheets.length - 1))];
}

/** Fetch every sheet again when it is next needed. */
export function expireSheets(count = sheets.length) {
  while (sheets.length > count) sheets[count].remove();
  while (sheets.length < count) {
    sheets[0].parentElement.insertAdjacentHTML("beforeend", '<section class="sheet"></section>');
  }
  for (const sheet of sheets) sheet.toggleAttribute("data-stale", true);
}

/** Record the children's HTML as the server sent it, before the reader folds or unfolds them. */
export function recordHtml(parent) {
  for (const child of parent.children) serverHtml.set(child, child.outerHTML);
}

/** Replace the children that differ from `html`. The others keep their selection and focus. */
export function updateChildren(parent, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localizeTimes(template.content);
  recordHtml(template.content);
  const old = [...parent.children];
  for (const [index, child] of [...template.content.children].entries()) {
    if (!old[index]) parent.append(child);
    else if (serverHtml.get(old[index]) !== serverHtml.get(child)) old[index].replaceWith(child);
    old[index] = undefined;
  }
  old.forEach((child) => child?.remove());
  applyFolds(parent);
}

export function applyFolds(root) {
  for (const fold of root.querySelectorAll("details[id]")) {
    if (fold.id in viewState.folds) fold.open = viewState.folds[fold.id];
  }
}

/** Open every fold around a node. */
export function unfold(node) {
  for (let parent = node.parentElement; parent; parent = parent.parentElement) {
    const isHeading = parent.firstElementChild?.contains(node);
    if (parent.matches("details") && !isHeading) parent.open = viewState.folds[parent.id] = true;
  }
}

/** Return the first block that is in the window, and how far down it begins. */
export function scrollPosition() {
  const isBelowTop = (element) => element.getBoundingClientRect().bottom > 0;
  for (const sheet of [...sheets].filter(isBelowTop)) {
    if (sheet.getBoundingClientRect().top > innerHeight) break;
    const block = [...sheet.children].find((child) => child.id && isBelowTop(child));
    if (block) {
      const index = [...sheets].indexOf(sheet);
      return { sheet: index, id: block.id, top: block.getBoundingClientRect().top };
    }
  }
  return undefined;
}

export function restoreScroll(place) {
  const block = place && document.getElementById(place.id);
  if (block) scrollBy(0, block.getBoundingClientRect().top - place.top);
}

/** Make a change and keep the scroll position. A reader at the very end stays at the end. */
export function preserveScroll(change) {
  const page = document.documentElement;
  const wasAtTop = scrollY === 0;
  const wasAtEnd = !wasAtTop && scrollY + innerHeight >= page.scrollHeight - 4;
  const place = scrollPosition();
  change();
  if (wasAtEnd) scrollTo(0, page.scrollHeight);
  else if (!wasAtTop) restoreScroll(place);
}
