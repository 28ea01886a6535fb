// The server's process: what it is sent, and what happens when it fails.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RETRY, TOUR } from "./support/demo.mjs";
import { untrusted } from "./support/suite.mjs";
import { eventually } from "./support/window.mjs";

const { test } = untrusted;

test("only a file that a chat changed is sent to the server", async ({ editor, window }) => {
  const sent = join(editor.scratch, "sent");
  const tap = writeProgram(editor, "tap", (chattrail) => `/usr/bin/tee '${sent}' | ${chattrail}`);
  writeFileSync(join(editor.project, "notes.txt"), "a private thought\n");
  await window.configure({ "chattrail.serverPath": tap, "chattrail.codeLens": "blocks" });
  await eventually(() => assert.match(readFileSync(sent, "utf8"), /"initialized"/));

  await window.openFile("notes.txt");
  await window.page.keyboard.insertText("and another ");
  await window.hover("private thought");
  await window.openFile("spoke/retry.py");
  await (await window.hover("for attempt in range")).getByText(RETRY).waitFor();
  assert.match(readFileSync(sent, "utf8"), /notes\.txt[^]*FIRST_PAUSE_SECONDS/);
  assert.doesNotMatch(readFileSync(sent, "utf8"), /private thought|and another/);
});

test("a server that cannot start says why, and so does a package for another platform", async ({
  editor,
  window,
}) => {
  const broken = writeProgram(editor, "broken", () => "echo 'libfoo.so is missing' >&2; exit 3");
  await window.showSidebar();
  await window.configure({ "chattrail.serverPath": broken });
  await window.notification("ended with code 3. libfoo.so is missing").waitFor();
  await window.sidebar.getByText("server is not working").waitFor();

  const target = join(editor.installed, "runtime/target");
  const ours = readFileSync(target, "utf8");
  writeFileSync(target, "darwin-arm64\n");
  await window.configure({});
  await window
    .notification(`is for darwin-arm64. Install chattrail-${ours.trim()}.vsix`)
    .waitFor()
    .finally(() => writeFileSync(target, ours));
  await window.sidebar.getByText("Restart Server").click();
  await window.treeItem(TOUR).waitFor();
});

test("a server that crashes is started again, with no Python on its PATH", async ({
  editor,
  window,
}) => {
  const { program, pids } = writePidLogger(editor, "crashes-once");
  await window.configure({ "chattrail.serverPath": program });
  await eventually(() => assert.equal(pids().length, 1));
  await window.search("exponential");
  await window.row("«").waitFor();

  process.kill(pids()[0], "SIGKILL");
  await eventually(() => assert.equal(pids().length, 2));
  await window.input.fill("spanner");
  await window.expectRows([TOUR, "Search All Projects"]);
});

test("a server that keeps crashing is left stopped, until the user restarts it", async ({
  editor,
  window,
}) => {
  const { program, pids } = writePidLogger(editor, "crashing");
  await window.configure({ "chattrail.serverPath": program });
  await window.showSidebar();
  for (let crashes = 0; crashes < 4; crashes++) {
    await eventually(() => assert.equal(pids().length, crashes + 1));
    await window.search("exponential");
    await window.row("«").waitFor();
    process.kill(pids().at(-1), "SIGKILL");
  }
  await window.notification("The server ended with SIGKILL").waitFor();
  assert.equal(pids().length, 4);
  await window.sidebar.getByText("Restart Server").click();
  await window.treeItem(TOUR).waitFor();
});

test("with no Cursor data, the sidebar and the search say so, and a page shows where it looked", async ({
  editor,
  window,
}) => {
  mkdirSync(join(editor.scratch, "nothing"));
  await window.configure({ "chattrail.cursorDirs": [join(editor.scratch, "nothing")] });
  await window.showSidebar();
  await window.sidebar.getByText("No Cursor data was found").waitFor();
  await window.search("unlock");
  await window.listTitle.getByText("no Cursor data was found").waitFor();
  await window.row("Choose Cursor's Folder").waitFor();
  await window.page.keyboard.press("Escape");
  await window.sidebar.getByText("See where Chattrail looked").click();
  const page = await window.webview("#status li", join(editor.scratch, "nothing"));
  await page.getByText("Choose Cursor's Folder").click();
  await window.page.locator(".settings-editor").getByText("Cursor Dirs").waitFor();
  await window.reset();
  await window.configure({});
  await window.treeItem(TOUR).waitFor();
});

/** Writes a shell script for `chattrail.serverPath`. `body` gets the bundled server's command. */
function writeProgram(editor, name, body) {
  const path = join(editor.scratch, name);
  const python = join(editor.installed, "runtime/bin/python3");
  const script = `#!/bin/sh\n${body(`'${python}' -I -m chattrail "$@"`)}\n`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}

/** Writes a server that records its process id, and that refuses to start if it finds a Python. */
function writePidLogger(editor, name) {
  const log = join(editor.scratch, `${name}.pids`);
  writeFileSync(log, "");
  const program = writeProgram(
    editor,
    name,
    (chattrail) => `command -v python3 && exit 1\necho $$ >> '${log}'\nexec ${chattrail}`,
  );
  return { program, pids: () => (readFileSync(log, "utf8").match(/\d+(?=\n)/g) ?? []).map(Number) };
}
