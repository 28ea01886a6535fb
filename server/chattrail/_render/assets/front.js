// The web viewer's front page: it searches as the user types, and arrow keys move through results.

import { focusLink, showPage } from "./live.js";

const KEPT_CHARACTERS = 2000;

const form = document.querySelector("form");

/** Return the search's address. Of a pasted log it holds only the ends, where a trace has its error. */
function searchAddress() {
  const params = new URLSearchParams(new FormData(form));
  const query = params.get("q");
  if (query.length > 2 * KEPT_CHARACTERS)
    params.set("q", `${query.slice(0, KEPT_CHARACTERS)} ${query.slice(-KEPT_CHARACTERS)}`);
  return `./?${params}`;
}

form.addEventListener("input", () => showPage(searchAddress()));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  showPage(searchAddress());
});

addEventListener("click", (event) => {
  // For Back, which returns to this place with the focus on this link.
  history.replaceState({ top: scrollY, link: event.target.closest("a")?.href }, "");
  if (event.target.id !== "more") return;
  event.preventDefault();
  showPage(event.target.href);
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

if (history.state?.link) {
  scrollTo(0, history.state.top);
  focusLink(document.getElementById("results"), history.state.link);
}
if (document.activeElement === document.body) form.elements.q.focus({ preventScroll: true });
