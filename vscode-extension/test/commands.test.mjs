// Statistics, the status menu, installing the command line, bug reports and excluding a folder.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CAP, TOUR } from "./support/demo.mjs";
import { newest } from "./support/suite.mjs";

const { test } = newest;

test("the statistics panel shows the project's most edited files", async ({ window }) => {
  await window.run("Chattrail: Show Statistics");
  await window.choose("This Project");
  await window.webview("#stats", "locks.py");
});

test("the status menu counts the chats, and a restart says when it is done", async ({ window }) => {
  await window.statusMenu();
  await window.listTitle.getByText("8 chats here, 10 in all").waitFor();
  await window.choose("Restart Server");
  await window.notification("has restarted").waitFor();
});

test("the command line is installed, and runs without Python", async ({ editor, window }) => {
  await window.statusMenu("Install 'chattrail' Command in PATH");
  await window.notification("Installed").waitFor();
  const options = { env: { HOME: editor.home, PATH: "" }, encoding: "utf8" };
  const listed = execFileSync(
    join(editor.home, ".local/bin/chattrail"),
    ["list", "--json"],
    options,
  );
  assert.ok(JSON.parse(listed).some((chat) => chat.title === CAP));
});

test("a bug report holds versions and counts, and no chat's text", async ({ window }) => {
  await window.statusMenu("Show Details for a Bug Report");
  await window.code('"extension"').click();
  const report = await window.copyAll();
  assert.equal(JSON.parse(report).server.project_chats, 8);
  assert.doesNotMatch(report, /unlock/i);
});

test("an excluded folder loses its chats and says why, until it is included again", async ({
  editor,
  window,
}) => {
  await window.showSidebar();
  await window.treeItem(TOUR).click();
  // A page takes the focus as it loads, which would close the menu.
  await window.transcript(TOUR);
  await window.statusMenu("Exclude a Folder from the Archive");
  await window.enterPath(`${editor.project}/`);
  await window.dialog("reads no new").getByRole("button", { name: "Exclude", exact: true }).click();
  await window.tab("Unlock").waitFor({ state: "detached" });
  await window.sidebar.getByText("This folder is excluded").waitFor();
  await window.sidebar.getByText("Open Settings File").click();
  await window.code("exclude = ").waitFor();

  writeFileSync(join(editor.home, ".config/chattrail/settings.toml"), "");
  await window.run("Chattrail: Sync Now");
  await window.notification(/Added \d+ chats?/).waitFor();
  await window.treeItem(TOUR).waitFor();
});
