// Whatever shows the page: the editor, the web viewer, or for an export nothing at all.

const POLL_MS = 1000;

export const host = document.body.dataset.host;
export const start = JSON.parse(document.getElementById("bar").dataset.start);

const editor = host === "editor" ? acquireVsCodeApi() : undefined;
const unanswered = new Map();
// An answer meant for the page that this one replaced must not fit a request of ours.
let lastRequest = Math.floor(Math.random() * 2 ** 30);

/** Ask for a part of the chat. The kinds are in `page.py`. */
export async function fetchPart(params) {
  if (editor) {
    const request = ++lastRequest;
    editor.postMessage({ type: "part", request, params });
    return new Promise((resolve, reject) => unanswered.set(request, { resolve, reject }));
  }
  const query = new URLSearchParams({ id: start.chat, params: JSON.stringify(params) });
  const response = await fetch(`part?${query}`);
  if (!response.ok) throw new Error((await response.json()).error);
  return response.json();
}

export function tellEditor(message) {
  editor?.postMessage(message);
}

export function listenToHost({ changed, reveal }) {
  if (editor) {
    window.addEventListener("message", ({ data }) => {
      if (data.type === "part") settle(data);
      else if (data.type === "changed") changed();
      else if (data.type === "reveal") reveal(data.message, data.query ?? "");
    });
  } else if (host === "web") {
    setInterval(() => document.hidden || changed(), POLL_MS);
  }
}

function settle({ request, result, error }) {
  const waiting = unanswered.get(request);
  unanswered.delete(request);
  if (error) waiting?.reject(new Error(error.message ?? error));
  else waiting?.resolve(result);
}

/** What the page saved before it was reloaded. */
export function recall() {
  return editor ? editor.getState()?.page : history.state;
}

export function remember(page) {
  if (editor) editor.setState({ ...editor.getState(), page });
  else history.replaceState(page, "");
}

/** Say what went wrong in the toolbar; without an error, clear it. */
export function report(error) {
  document.getElementById("notice").textContent = error?.message ?? "";
}
