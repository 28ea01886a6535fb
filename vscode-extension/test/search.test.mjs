// The search list and the sidebar.

import assert from "node:assert/strict";
import { CAP, FARES, FEED, RETRY, TOUR } from "./support/demo.mjs";
import { newest } from "./support/suite.mjs";
import { eventually } from "./support/window.mjs";

const { test } = newest;

test("the default key opens the search, and again widens it", async ({ window }) => {
  await window.page.keyboard.press("Control+Alt+h");
  await window.input.fill("RSS");
  await window.listTitle.getByText("none here, 1 in other projects").waitFor();
  await window.page.keyboard.press("Control+Alt+h");
  await window.expectRows([FEED]);
  await window.row("field-notes").waitFor();
});

test("the editor itself has no use for the default key", async ({ window }) => {
  await window.run("Preferences: Open Default Keyboard Shortcuts (JSON)");
  await window.code('"key"').click();
  const bound = (await window.copyAll()).matchAll(/"ctrl\+alt\+h[" ].*?"command": "(.*?)"/g);
  const commands = [...bound].map(([, command]) => command).sort();
  assert.deepEqual(commands, ["chattrail.searchChats", "chattrail.toggleScope"]);
});

test("a typo is corrected, and the list says so", async ({ window }) => {
  await window.search("exponentail");
  await window.listTitle.getByText("showing results for “exponential”").waitFor();
  await window.row(RETRY).waitFor();
});

test("Enter right after pasting opens the best hit, with the corrected word marked", async ({
  window,
}) => {
  await window.search("");
  await window.row(CAP).waitFor();
  await window.page.keyboard.insertText("exponentail");
  await window.page.keyboard.press("Enter");
  const page = await window.transcript(RETRY);
  await page
    .locator("mark", { hasText: /exponential/i })
    .first()
    .waitFor();
});

test("the search starts from the selection, and sets guesses apart", async ({ window }) => {
  await window.openFile("spoke/fares.py");
  await window.code("UNLOCK_CENTS = 100").click();
  await window.page.keyboard.press("Control+l");
  await window.page.keyboard.press("Control+Alt+h");
  await eventually(async () => assert.equal(await window.input.inputValue(), "UNLOCK_CENTS = 100"));
  await window.row(FARES).waitFor();
  await window.input.fill("exponential backoff for riders");
  await window.page.locator(".quick-input-list").getByText("guesses", { exact: true }).waitFor();
});

test("moving through the list previews, and Escape puts the window back", async ({ window }) => {
  await window.openFile("README.md");
  await window.search("");
  await window.row(CAP).waitFor();
  await window.page.keyboard.press("ArrowDown");
  await window.transcript(CAP);
  await window.page.keyboard.press("ArrowUp");
  await window.transcript(TOUR);
  await window.page.keyboard.press("Escape");
  await eventually(async () => assert.deepEqual(await window.tabs(), ["README.md"]));
});

test("Chats About This File is in the explorer's menu, and follows a rename", async ({
  window,
}) => {
  await window.openFile("spoke/fares.py");
  await window.run("File: Reveal Active File in Explorer View");
  await window.menu(window.treeItem(/^fares\.py/), "Chats About This File");
  await window.row(FARES).waitFor();
  await window.row(CAP).waitFor();
  assert.ok(!(await window.rows()).includes(RETRY));
});

test("the sidebar has few headings, and a chat's file opens under today's name", async ({
  window,
}) => {
  await window.showSidebar();
  await window.treeItem(FARES).waitFor();
  const headings = window.sidebar.locator('.monaco-list-row[aria-level="1"]');
  assert.match(
    (await headings.allTextContents()).join(),
    /^(Today,)?Past Week(,Past Month)?(,Older)?$/,
  );
  await window.treeItem(FARES).locator(".monaco-tl-twistie").click();
  await window.treeItem(/^fares\.py/).click();
  await window.tab("fares.py").waitFor();
  await window.code("UNLOCK_CENTS = 100").waitFor();
  await window.treeItem(FARES).locator(".monaco-tl-twistie").click();
});
