// From code to its chats: hovers, annotations, lenses and file history.

import assert from "node:assert/strict";
import { CAP, FARES, RETRY } from "./support/demo.mjs";
import { newest } from "./support/suite.mjs";
import { eventually } from "./support/window.mjs";

const { test } = newest;

test("Why Is This Here lists the chats of a selection, newest first", async ({ window }) => {
  await window.openFile("spoke/fares.py");
  await window.page.keyboard.press("Control+a");
  await window.run("Chattrail: Why Is This Here?");
  await window.expectRows([CAP, FARES]);
  await window.choose(FARES);
  await window.transcript(FARES);
});

test("hovers and annotations follow unsaved text, and a person's line has neither", async ({
  window,
}) => {
  await window.openFile("spoke/retry.py");
  await (await window.hover("for attempt in range")).getByText(RETRY).waitFor();
  await window.code("import random").click();
  await window.page.keyboard.press("Control+Home");
  await window.page.keyboard.insertText("BY_HAND = 1\n".repeat(8));
  await (await window.hover("return call()")).getByText(RETRY).waitFor();

  await window.run("Chattrail: Toggle Chat Annotations");
  await eventually(async () => {
    const cells = await window.annotations();
    assert.equal(cells.findIndex(Boolean), 8);
    assert.match(cells[8], /^\d{4}-\d\d-\d\d Retry unlocks/);
  });
  await window.run("Chattrail: Toggle Chat Annotations");
  await eventually(async () => assert.ok(!(await window.annotations()).some(Boolean)));

  await window.code("BY_HAND").click();
  await window.run("Chattrail: Why Is This Here?");
  await window.notification("No chat is known to have written line 1.").waitFor();
});

test("the file's lens lists its edits, each with its diff and the version it left", async ({
  window,
}) => {
  await window.openFile("spoke/fares.py");
  await window.lens("2 chats changed this file").click();
  await window.choose(CAP);
  await window.tab("before ↔ after the edit").waitFor();
  await window.page
    .locator(".monaco-diff-editor .line-insert")
    .first()
    .waitFor({ state: "attached" });

  await window.openFile("spoke/fares.py");
  await window.run("Chattrail: File History in Chats");
  await window.row(FARES).hover();
  await window.row(FARES).getByLabel("Open the File as This Edit Left It", { exact: true }).click();
  await window.tab("pricing (after the edit).py").waitFor();
  await window.code("UNLOCK_CENTS = 100").waitFor();
  assert.equal(await window.code("DAY_PASS_CENTS").count(), 0);
});

test("lenses can be put on each block, or turned off", async ({ window }) => {
  await window.openFile("spoke/fares.py");
  await window.configure({ "chattrail.codeLens": "blocks" });
  await window.lens(CAP).waitFor();
  await window.configure({ "chattrail.codeLens": "off" });
  await window.lens("").waitFor({ state: "detached" });
  await window.configure({});
  await window.lens("2 chats changed this file").waitFor();
});

test("the prompts and replies behind a chosen commit are copied", async ({ window }) => {
  await window.run("Chattrail: Copy the Chats Behind a Change");
  await window.row("The uncommitted change").waitFor();
  await window.choose("Retry unlocks with backoff");
  await window.notification("Copied the prompts and replies of 1 chat").waitFor();
  assert.match(await window.clipboard(), /\*\*Retry unlocks when[^]*spoke\/retry\.py[^]*Prompt/);
});
