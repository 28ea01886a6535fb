// The web viewer's front page: it searches as the user types, and arrow keys move through results.

import { localizeTimes } from "./times.js";

const KEPT = 2000;

const form = document.querySelector("form");
let lastSearch;
let syncTimer;

async function showResults(address) {
  lastSearch?.abort();
  lastSearch = new AbortController();
  let html;
  try {
    html = await (await fetch(address, { signal: lastSearch.signal })).text();
  } catch (error) {
    if (error.name !== "AbortError") location.assign(address);
    return;
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (!fresh.getElementById("results")) return location.assign(address);
  localizeTimes(fresh);
  for (const id of ["results", "projects"]) {
    document.getElementById(id).replaceWith(fresh.getElementById(id));
  }
  history.replaceState(null, "", address);
  pollDuringFirstSync();
}

/** An address cannot hold a long log, so keep its start and its end, where a trace has its error. */
function searchAddress() {
  const params = new URLSearchParams(new FormData(form));
  const query = params.get("q");
  if (query.length > 2 * KEPT) params.set("q", `${query.slice(0, KEPT)} ${query.slice(-KEPT)}`);
  return `./?${params}`;
}

function pollDuringFirstSync() {
  clearTimeout(syncTimer);
  if (document.querySelector("[data-syncing]")) {
    syncTimer = setTimeout(() => showResults(location.href), 1000);
  }
}

form.addEventListener("input", () => {
  clearTimeout(syncTimer);
  showResults(searchAddress());
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  showResults(searchAddress());
});

addEventListener("click", (event) => {
  if (event.target.id !== "more") return;
  event.preventDefault();
  showResults(event.target.href);
});

addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [form.elements.q, ...document.querySelectorAll("#results a")];
  const next = stops[stops.indexOf(event.target) + step];
  if (next && stops.includes(event.target)) {
    event.preventDefault();
    next.focus();
  }
});

pollDuringFirstSync();
