// Exports, statistics, and the commands that set things up.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CAP, FARES, RETRY } from "./demo.mjs";
import { eventually } from "./window.mjs";

export function testKeeping(shared) {
  test("one chat is exported to the file that the user names", async () => {
    const { editor, window } = shared;
    const page = await window.openChat("exponential", RETRY);
    await page.locator("[data-action=export]").click();
    await window.choose("for scripts");
    await window.givePath(join(editor.scratch, "retry.json"));
    await window.notification("Exported the chat").waitFor();
    const { conversations } = JSON.parse(readFileSync(join(editor.scratch, "retry.json")));
    assert.deepEqual(
      conversations.map((chat) => chat.title),
      [RETRY],
    );
  });

  test("a search's results and a selection are exported, and an edited file is asked about", async () => {
    const { editor, window } = shared;
    const folder = join(editor.project, "exports");
    rmSync(folder, { recursive: true, force: true });
    const written = () => readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
    await window.search("exponential");
    await window.row("«").waitFor();
    await window.page.getByLabel("Export These Chats").first().click();
    await window.choose("JSONL");
    await window.choose("exports");
    await window.notification("Exported 1 chat ").waitFor();
    const edited = join(folder, written()[0]);
    appendFileSync(edited, "my own note\n");

    await window.showSidebar();
    await window.treeItem(RETRY).click({ modifiers: ["Control"] });
    await window.treeItem(FARES).click({ modifiers: ["Control"] });
    await window.menu(window.treeItem(FARES), "Export Selected Chats");
    await window.choose("JSONL");
    await window.choose("exports");
    await window.dialog("Replace 1 file").getByRole("button", { name: "Cancel" }).click();
    await eventually(() => assert.equal(written().length, 2));
    assert.match(readFileSync(edited, "utf8"), /my own note/);
  });

  test("auto-export is kept in the user's own settings, and fills its folder", async () => {
    const { editor, window } = shared;
    const folder = join(editor.project, "exports");
    const settings = () =>
      readFileSync(join(editor.home, ".config/chattrail/settings.toml"), "utf8");
    rmSync(folder, { recursive: true, force: true });
    await window.run("Chattrail: Toggle Auto-Export");
    await window.choose("exports");
    await eventually(() =>
      assert.ok(readdirSync(folder).some((name) => name.includes("retry-unlocks"))),
    );
    assert.match(settings(), /spoke" = "exports"/);
    await window.run("Chattrail: Toggle Auto-Export");
    await window.notification("Auto-export is off").waitFor();
    assert.doesNotMatch(settings(), /exports"/);
  });

  test("the statistics panel shows the project's most edited files", async () => {
    await shared.window.run("Chattrail: Show Statistics");
    await shared.window.choose("This Project");
    await shared.window.webview("#stats", "locks.py");
  });

  test("MCP is off until its warning is accepted", async () => {
    const { window } = shared;
    await window.run("Chattrail: Toggle the MCP Server");
    await window
      .dialog("sent to the model's provider")
      .getByRole("button", { name: "Turn On" })
      .click();
    await window.notification("The MCP server is on").waitFor();
    await window.run("Chattrail: Toggle the MCP Server");
    await window.notification("The MCP server is off").waitFor();
  });

  test("the command line is installed, and runs without Python", async () => {
    const { editor, window } = shared;
    await window.run("Chattrail: Install 'chattrail' Command in PATH");
    await window.notification("Installed").waitFor();
    const options = { env: { HOME: editor.home, PATH: "" }, encoding: "utf8" };
    const listed = execFileSync(
      join(editor.home, ".local/bin/chattrail"),
      ["list", "--json"],
      options,
    );
    assert.ok(JSON.parse(listed).some((chat) => chat.title === CAP));
  });

  test("a bug report holds versions and counts, and no chat's text", async () => {
    const { window } = shared;
    await window.run("Chattrail: Show Details for a Bug Report");
    await window.code('"extension"').click();
    const report = await window.copyAll();
    assert.equal(JSON.parse(report).server.project_chats, 8);
    assert.doesNotMatch(report, /unlock/i);
  });

  test("an excluded folder loses its chats, and the sidebar says why", async () => {
    const { editor, window } = shared;
    await window.showSidebar();
    await window.run("Chattrail: Exclude a Folder from the Archive");
    await window.givePath(`${editor.project}/`);
    await window.dialog("erases its copy").getByRole("button", { name: "Exclude" }).click();
    await window.sidebar.getByText("This folder is excluded").waitFor();
    await window.sidebar.getByText("Open Settings File").click();
    await window.code("exclude = ").waitFor();
  });
}
