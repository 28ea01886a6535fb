// The transcript page's entry point: clicks, keys, the host's messages, and the place to start at.

import { closeFind, openFind, stepMatch } from "./find.js";
import {
  fetchPart,
  host,
  listenToHost,
  recall,
  remember,
  report,
  start,
  tellEditor,
} from "./host.js";
import {
  closeOutline,
  markCurrentEntry,
  showEntry,
  showMessage,
  stepOutline,
  toggleOutline,
} from "./outline.js";
import {
  adopt,
  applyFolds,
  currentPlace,
  expireSheets,
  keepingPlace,
  loadSheet,
  reading,
  renew,
  returnTo,
  sheets,
  unfold,
  watchSheets,
} from "./sheets.js";

const ACTIONS = {
  find: openFind,
  closeFind,
  next: () => stepMatch(1),
  previous: () => stepMatch(-1),
  outline: toggleOutline,
  ...(host === "web" && {
    export: () => location.assign(`export?${new URLSearchParams({ id: start.chat })}`),
  }),
};
const KEYS = { "/": openFind, j: () => stepOutline(1), k: () => stepOutline(-1), o: toggleOutline };
const CLICKS = {
  "[data-action]": ({ dataset: { action } }) =>
    action in ACTIONS ? ACTIONS[action]() : tellEditor({ type: "action", name: action }),
  ".copy": copyCode,
  "#outline a": showEntry,
  "a[data-path]": (link) => {
    const line = link.dataset.line ? Number(link.dataset.line) : null;
    tellEditor({ type: "openFile", ...originOf(link), path: link.dataset.path, line });
  },
  "[data-against]": (button) => {
    const edit = Number(button.closest("[data-edit]").dataset.edit);
    tellEditor({ type: "openEdit", ...originOf(button), edit, against: button.dataset.against });
  },
  "[data-host=editor] [data-open-chat]": (link) =>
    tellEditor({ type: "openChat", chat: link.dataset.openChat }),
};

const openedAs = JSON.stringify([start.chat, start.message, start.query]);
let version = start.version;
let following = Promise.resolve();
let savingTimer;

function originOf(element) {
  const message = element.closest("[data-message], [data-submessage]")?.dataset;
  return {
    chat: element.closest("[data-chat]").dataset.chat,
    message: message ? Number(message.message ?? message.submessage) : null,
  };
}

async function copyCode(button) {
  const code = button.parentElement.querySelector("code").cloneNode(true);
  code.querySelectorAll("del").forEach((line) => line.remove());
  await navigator.clipboard.writeText(code.textContent).catch(report);
  button.toggleAttribute("data-done", true);
  setTimeout(() => button.removeAttribute("data-done"), 1500);
}

/** Catch up with the chat. Calls queue, so an older answer never replaces a newer one. */
function follow() {
  following = following.then(catchUp).then(() => report(), report);
}

async function catchUp() {
  const head = await fetchPart({ kind: "head", version, query: reading.query });
  if (head.version === version) return;
  version = head.version;
  document.title = document.getElementById("bar-title").textContent = head.title;
  keepingPlace(() => {
    renew(document.getElementById("header"), head.header);
    renew(document.getElementById("prompts"), head.outline);
    expireSheets(head.sheets);
  });
  watchSheets();
  markCurrentEntry();
}

function markWords(query) {
  if (query === reading.query) return;
  reading.query = query;
  version = "";
  expireSheets();
  follow();
}

/** Show the message that a search or a link led to, opened as far as its marked words. */
async function reveal(position, query) {
  markWords(query);
  const message = position == null ? undefined : await showMessage(position);
  if (!message) return;
  document.querySelector(".wanted")?.classList.remove("wanted");
  message.classList.add("wanted");
  const next = (message.closest(".run") ?? message).nextElementSibling;
  const mark = message.querySelector("mark") ?? next?.querySelector(":scope.subagent mark");
  const wanted = mark ?? message.querySelector(".edit pre");
  if (wanted) unfold(wanted);
  if (mark) mark.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function save() {
  clearTimeout(savingTimer);
  savingTimer = setTimeout(() => {
    remember({ openedAs, ...reading, place: scrollY ? currentPlace() : undefined });
  }, 100);
}

async function begin() {
  document.querySelectorAll("#header, #prompts, .sheet").forEach(adopt);
  const saved = recall();
  const isSameChat = saved && JSON.parse(saved.openedAs)[0] === start.chat;
  if (isSameChat && (saved.openedAs === openedAs || start.message == null)) {
    reading.folds = saved.folds;
    applyFolds(document);
    if (saved.openedAs === openedAs) markWords(saved.query);
    if (sheets[saved.place?.sheet]) await loadSheet(sheets[saved.place.sheet]);
    returnTo(saved.place);
  } else {
    await reveal(start.message, reading.query);
  }
  watchSheets();
  onScroll();
  addEventListener("scroll", onScroll, { passive: true });
  // A webview that was hidden comes back as it was first rendered, which may be long ago.
  if (host === "editor") follow();
}

function onScroll() {
  document.body.classList.toggle("scrolled", scrollY > 70);
  markCurrentEntry();
  save();
}

// In the capturing phase, or the editor's own handler would follow `href="#"` to the top.
addEventListener(
  "click",
  (event) => {
    const [selector, handle] = Object.entries(CLICKS).find(([s]) => event.target.closest(s)) ?? [];
    if (handle) {
      event.preventDefault();
      event.stopPropagation();
      handle(event.target.closest(selector));
      return;
    }
    if (!event.target.closest("#outline")) closeOutline();
    const fold = event.target.closest("summary")?.parentElement;
    if (fold && !event.target.closest("a[href]")) reading.folds[fold.id] = !fold.open;
    save();
  },
  true,
);

addEventListener("keydown", (event) => {
  const isCommand = event.ctrlKey || event.metaKey;
  let act = isCommand || event.target.matches("input") ? undefined : KEYS[event.key];
  if (isCommand && event.key === "f" && !event.shiftKey) act = openFind;
  if (event.key === "F3") act = () => stepMatch(event.shiftKey ? -1 : 1);
  if (event.key === "Escape") [closeFind, closeOutline].forEach((close) => close());
  if (act && !event.altKey) {
    event.preventDefault();
    act();
  }
});

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((fold) => (fold.open = true));
  const refold = () => folded.forEach((fold) => (fold.open = false));
  addEventListener("afterprint", refold, { once: true });
});

history.scrollRestoration = "manual";
listenToHost({ changed: follow, reveal });
begin();
