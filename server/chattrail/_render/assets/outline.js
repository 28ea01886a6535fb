// Going to a message, and the outline that shows where the reader is.

import { loadSheet, sheetOf, unfold } from "./sheets.js";

const outline = document.getElementById("outline");
/** A block is the one being read once its top has passed this far down the window. */
const READING_LINE = 90;

let lastWanted;

/** Show a message, or the nearest one after it when it has nothing to show. */
export async function showMessage(position) {
  lastWanted = position;
  const sheet = sheetOf(position);
  await loadSheet(sheet);
  if (lastWanted !== position) return undefined;
  const messages = [...sheet.querySelectorAll("[data-message]")];
  const message = messages.find((each) => each.dataset.message >= position) ?? messages.at(-1);
  if (message) showBlock(message);
  return message;
}

function showBlock(block) {
  unfold(block);
  block.scrollIntoView();
  block.tabIndex = -1;
  block.focus({ preventScroll: true });
}

/** Follow an entry of the outline. */
export async function showEntry(link) {
  closeOutline();
  const position = positionOf(link);
  if (position === undefined) showBlock(document.getElementById(link.hash.slice(1)));
  else await showMessage(position);
}

/** Go to the next entry, or with -1 back to the start of this one or the one before. */
export function stepOutline(direction) {
  const links = [...outline.querySelectorAll("a")];
  const focused = links.findIndex((link) => link.hash === `#${document.activeElement.id}`);
  const top = document.activeElement.getBoundingClientRect().top;
  const passed = links.findLastIndex(hasPassed(direction > 0 ? READING_LINE : 0));
  // Near the end of a chat a prompt cannot reach the top of the window, so the focus decides.
  const isInView = focused >= 0 && top >= 0 && top < innerHeight;
  const link = links[isInView ? focused + direction : passed + Math.max(direction, 0)];
  if (link) showEntry(link);
}

export function toggleOutline() {
  const link = outline.querySelector("[aria-current]") ?? outline.querySelector("a");
  const isDocked = getComputedStyle(outline).position === "sticky";
  if (isDocked || outline.classList.toggle("shown")) link?.focus();
}

export function closeOutline() {
  outline.classList.remove("shown");
}

export function markCurrentEntry() {
  const links = [...outline.querySelectorAll("a")];
  const current = links.findLast(hasPassed(READING_LINE)) ?? links[0];
  if (!current || current.hasAttribute("aria-current")) return;
  outline.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current.setAttribute("aria-current", "location");
  if (!outline.matches(":hover")) outline.scrollTop = current.offsetTop - outline.clientHeight / 2;
}

function hasPassed(line) {
  return (link) => {
    const block = document.getElementById(link.hash.slice(1)) ?? sheetOf(positionOf(link));
    const { top, bottom } = block.getBoundingClientRect();
    return (block.matches(".sheet") ? bottom : top) < line;
  };
}

function positionOf(link) {
  return /^#m\d+$/.test(link.hash) ? Number(link.hash.slice(2)) : undefined;
}
