// Loading and renewing sheets of messages without moving what is being read.

import { fetchPart, report, start } from "./host.js";
import { localizeTimes } from "./times.js";

export const sheets = document.getElementsByClassName("sheet");
/** The search whose words are marked, and the folds that the reader opened or closed, by id. */
export const reading = { query: start.query ?? "", folds: {} };

const sheetLoads = new WeakMap();
const sources = new WeakMap();
const nearby = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && loadSheet(entry.target)),
  { root: document, rootMargin: "100% 0px" },
);

/** Sheets load as they come near the window from now on. */
export function watchSheets() {
  nearby.disconnect();
  for (const sheet of sheets) nearby.observe(sheet);
}

/** Resolves when the sheet is there and current, or could not be had. */
export function loadSheet(sheet) {
  if (sheet.hasAttribute("data-stale")) {
    sheet.removeAttribute("data-stale");
    const earlier = sheetLoads.get(sheet) ?? Promise.resolve();
    sheetLoads.set(sheet, earlier.then(() => fillSheet(sheet)));
  }
  return sheetLoads.get(sheet);
}

async function fillSheet(sheet) {
  const index = [...sheets].indexOf(sheet);
  if (index < 0) return;
  try {
    const { html } = await fetchPart({ kind: "sheet", index, query: reading.query });
    keepingPlace(() => {
      renew(sheet, html);
      sheet.classList.remove("placeholder");
    });
    sheet.dispatchEvent(new Event("filled", { bubbles: true }));
  } catch (error) {
    sheet.toggleAttribute("data-stale", true);
    report(error);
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

/** Note what the server sent for these children, before the reader folds or unfolds them. */
export function adopt(parent) {
  for (const child of parent.children) sources.set(child, child.outerHTML);
}

/** Give `parent` new children. Those that are as they were stay, with any selection or focus. */
export function renew(parent, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localizeTimes(template.content);
  adopt(template.content);
  const old = [...parent.children];
  for (const [index, child] of [...template.content.children].entries()) {
    if (!old[index]) parent.append(child);
    else if (sources.get(old[index]) !== sources.get(child)) old[index].replaceWith(child);
    old[index] = undefined;
  }
  old.forEach((child) => child?.remove());
  applyFolds(parent);
}

export function applyFolds(root) {
  for (const fold of root.querySelectorAll("details[id]")) {
    if (fold.id in reading.folds) fold.open = reading.folds[fold.id];
  }
}

/** Open every fold around a node. */
export function unfold(node) {
  for (let parent = node.parentElement; parent; parent = parent.parentElement) {
    const isHeading = parent.firstElementChild?.contains(node);
    if (parent.matches("details") && !isHeading) parent.open = reading.folds[parent.id] = true;
  }
}

/** The first block that begins or continues in the window, and how far down it begins. */
export function currentPlace() {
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

export function returnTo(place) {
  const block = place && document.getElementById(place.id);
  if (block) scrollBy(0, block.getBoundingClientRect().top - place.top);
}

/** Make a change. A reader at the very end stays at the end; any other stays where they are. */
export function keepingPlace(change) {
  const page = document.documentElement;
  const wasAtTop = scrollY === 0;
  const wasAtEnd = !wasAtTop && scrollY + innerHeight >= page.scrollHeight - 4;
  const place = currentPlace();
  change();
  if (wasAtEnd) scrollTo(0, page.scrollHeight);
  else if (!wasAtTop) returnTo(place);
}
