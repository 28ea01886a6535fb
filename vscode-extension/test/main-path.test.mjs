// The product's main job, which every supported editor version must do.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RETRY, TOUR } from "./support/demo.mjs";
import { newest, oldest } from "./support/suite.mjs";
import { eventually } from "./support/window.mjs";

for (const { test } of [newest, oldest]) {
  test("search lists recent chats, finds a message, and its file opens at the line", async ({
    window,
  }) => {
    await window.search("");
    await eventually(async () => assert.equal((await window.rows())[0], TOUR));
    await window.input.fill("exponential");
    await window.expectRows([RETRY, "Search All Projects"]);
    await window.page.keyboard.press("Enter");

    const page = await window.transcript(RETRY);
    const wanted = page.locator("[data-message].wanted");
    assert.equal(await wanted.locator("mark").textContent(), "exponential");
    await wanted.locator("a[data-path]", { hasText: "retry.py:10" }).click();
    await window.expectCursor("retry.py", 10);
  });

  test("a workspace symbol opens the transcript at the message", async ({ window }) => {
    await window.quickOpen("#spanner");
    await window.choose(TOUR);
    const page = await window.transcript(TOUR);
    await page.locator("[data-message].wanted", { hasText: "spanner" }).waitFor();
  });

  test("the project's chats, and no others, are exported", async ({ editor, window }) => {
    const folder = join(editor.project, "exports");
    rmSync(folder, { recursive: true, force: true });
    await window.exportChats("This Project", "Markdown");
    await window.choose("exports");
    await window.notification("Exported 8 chats to exports").waitFor();
    const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    assert.equal(texts.filter((text) => text.startsWith(`# ${RETRY}`)).length, 1);
    assert.ok(!texts.join("").includes("RSS"));
  });

  test("a hover shows the prompt behind a line, and opens the chat at the edit", async ({
    window,
  }) => {
    await window.openFile("spoke/retry.py");
    await window.lens("1 chat changed this file").waitFor();
    const hover = await window.hover("for attempt in range");
    await hover.locator("blockquote", { hasText: "That spins for ever" }).waitFor();
    await hover.getByText("Open the chat at this edit").click();
    const page = await window.transcript(RETRY);
    await page.locator("[data-message].wanted", { hasText: "with_backoff" }).waitFor();
  });
}
