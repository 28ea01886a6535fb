// Other kinds of window, and other surroundings. The editor asks for trust, and never gets it.

import AdmZip from "adm-zip";
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installExtension } from "../../scripts/lib/code-server.mjs";
import { FEED, RETRY, TOUR } from "./demo.mjs";
import { sharedEditor } from "./suite.mjs";
import { eventually } from "./window.mjs";

const SAMPLES = process.env.CHATTRAIL_SAMPLES;

const shared = sharedEditor({
  trusted: false,
  settings: { "security.workspace.trust.startupPrompt": "never" },
  prepare({ project, profile, scratch }) {
    mkdirSync(join(project, ".vscode"));
    const hostile = { "chattrail.serverPath": "/bin/false", "chattrail.cursorDirs": [scratch] };
    writeFileSync(join(project, ".vscode", "settings.json"), JSON.stringify(hostile));
    installCursorCommands(profile);
  },
});

test("Restricted Mode works, and a project's settings cannot aim the server", async () => {
  const { window } = shared;
  await window.page.locator(".statusbar").getByText("Restricted Mode").waitFor();
  const page = await window.openChat("exponential", RETRY);
  await page.locator(".wanted a[data-path]").first().click();
  await window.expectCursor("retry.py", 10);
});

test("Cursor's commands are used where they exist, and the digest is not sent", async () => {
  const { window } = shared;
  const page = await window.openChat("exponential", RETRY);
  await page.locator("[data-action=openInCursor]").click();
  await window.notification(/^openComposer "[0-9a-f-]{36}"/).waitFor();
  await page.locator("[data-action=continue]").click();
  const call = await window.notification("createNew").textContent();
  assert.match(call, /"text":"This continues an earlier chat/);
  assert.doesNotMatch(call, /autoSubmit/);
});

test("only a file that a chat changed is sent to the server", async () => {
  const { editor, window } = shared;
  const [tap, sent] = [join(editor.scratch, "tap"), join(editor.scratch, "sent")];
  const python = join(editor.installed, "runtime/bin/python3");
  const script = `#!/bin/sh\n/usr/bin/tee '${sent}' | '${python}' -I -m chattrail "$@"\n`;
  writeFileSync(tap, script, { mode: 0o755 });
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

test("a server that cannot start says why, and so does a package for another platform", async () => {
  const { editor, window } = shared;
  const broken = join(editor.scratch, "broken");
  writeFileSync(broken, "#!/bin/sh\necho 'libfoo.so is missing' >&2\nexit 3\n", { mode: 0o755 });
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

test("a server that crashes is started again, with no Python on its PATH", async () => {
  const { editor, window } = shared;
  const [counting, pids] = [join(editor.scratch, "counting"), join(editor.scratch, "pids")];
  const python = join(editor.installed, "runtime/bin/python3");
  const script = `#!/bin/sh\ncommand -v python3 && exit 1\necho $$ >> '${pids}'\nexec '${python}' -I -m chattrail "$@"\n`;
  writeFileSync(counting, script, { mode: 0o755 });
  await window.configure({ "chattrail.serverPath": counting });
  await eventually(() => assert.ok(existsSync(pids)));
  await window.search("exponential");
  await window.row("«").waitFor();

  process.kill(Number(readFileSync(pids, "utf8")), "SIGKILL");
  await eventually(() => assert.match(readFileSync(pids, "utf8"), /\d+\n\d+\n/));
  await window.input.fill("spanner");
  await window.expectRows([TOUR, "Search All Projects"]);
});

test("with no Cursor data, the sidebar says so and shows where it looked", async () => {
  const { editor, window } = shared;
  mkdirSync(join(editor.scratch, "nothing"));
  await window.configure({ "chattrail.cursorDirs": [join(editor.scratch, "nothing")] });
  await window.showSidebar();
  await window.sidebar.getByText("No Cursor data was found").waitFor();
  await window.sidebar.getByText("See where Chattrail looked").click();
  await window.code('"extension"').click();
  assert.match(JSON.parse(await window.copyAll()).server.looked.join(), /nothing/);
  await window.configure({});
  await window.treeItem(TOUR).waitFor();
});

test("a multi-root window has every folder's chats, also those of one added later", async () => {
  const { editor } = shared;
  const workspace = join(editor.scratch, "all.code-workspace");
  // The first folder is one that only the editor can reach, like a remote window's.
  const folders = [{ uri: "tmp:/", name: "far" }, { path: "spoke" }];
  writeFileSync(workspace, JSON.stringify({ folders }));
  const window = await reopen({ workspace });
  await window.showSidebar();
  await window.treeItem(TOUR).waitFor();
  assert.equal(await window.treeItem(FEED).count(), 0);
  writeFileSync(workspace, JSON.stringify({ folders: [...folders, { path: "field-notes" }] }));
  await window.treeItem(FEED).waitFor();

  await window.run("Chattrail: Export All Chats");
  await window.choose("Markdown");
  await window.choose("in far");
  await window.notification("Exported 10 chats").getByRole("button", { name: "Show" }).click();
  await window.treeItem("retry-unlocks").click();
  await window.code(`# ${RETRY}`).waitFor();
});

test("a moved folder is offered its old chats, whose files then open in the new place", async () => {
  const moved = join(shared.editor.scratch, "spoke-moved");
  renameSync(shared.editor.project, moved);
  const window = await reopen({ folder: moved });
  await window.showSidebar();
  await window.sidebar.getByText("This project has no chats yet").waitFor();
  await window.run("Notifications: Show Notifications");
  await window.notification("seems to have moved").getByRole("button", { name: "Link" }).click();
  await window.treeItem(TOUR).waitFor();
  const page = await window.openChat("exponential", RETRY);
  await page.locator(".wanted a[data-path]").first().click();
  await window.expectCursor("retry.py", 10);
});

test("a window without a folder has the chats of every project", async () => {
  const window = await reopen({ ew: true });
  await window.search("RSS");
  await window.expectRows([FEED]);
  await window.listTitle.getByText("all projects").waitFor();
});

test(
  "real chats are found and opened",
  { skip: !SAMPLES && "CHATTRAIL_SAMPLES is not set" },
  async () => {
    const { editor } = shared;
    const window = await reopen({ ew: true });
    const copies = ["cursor-2025", "cursor-2026"].map((name) => {
      cpSync(join(SAMPLES, name), join(editor.scratch, name), { recursive: true });
      return join(editor.scratch, name);
    });
    await window.configure({ "chattrail.cursorDirs": copies });
    await window.search("");
    await window.expectRows(["Tool usage exercise walkthrough", "Retrieve SQLite cursor queries"]);

    const queries = await window.openChat("sqlite storage", "Retrieve SQLite cursor queries");
    await queries.getByText("feat/track-time-waiting-for-ai").first().waitFor();
    await queries.locator("a[data-path]:visible", { hasText: "agent_preset.rs" }).first().click();
    await window.tab("agent_preset (as last seen).rs").waitFor();

    await window.quickOpen("#walkthrough");
    await window.choose("Tool usage exercise walkthrough");
    const tools = await window.transcript("Tool usage exercise walkthrough");
    await tools.locator(".edit", { hasText: "count.sh" }).first().waitFor();
  },
);

async function reopen(what) {
  await shared.window.page.close();
  return (shared.window = await shared.editor.open(what));
}

/** Stands in for Cursor's private commands, and shows how they were called. */
function installCursorCommands(profile) {
  const manifest = {
    ...{ name: "composer", publisher: "dev", version: "1.0.0", main: "main.js" },
    engines: { vscode: "^1.91.0" },
    activationEvents: ["*"],
    capabilities: { untrustedWorkspaces: { supported: true } },
  };
  const main = `const { commands, window } = require("vscode");
    for (const name of ["openComposer", "createNew"]) {
      commands.registerCommand("composer." + name, (argument) => {
        const short = (key, value) => (typeof value === "string" ? value.slice(0, 40) : value);
        window.showInformationMessage(name + " " + JSON.stringify(argument, short));
      });
    }`;
  const zip = new AdmZip();
  zip.addFile("extension/package.json", Buffer.from(JSON.stringify(manifest)));
  zip.addFile("extension/main.js", Buffer.from(main));
  zip.writeZip(join(profile, "composer.vsix"));
  installExtension({ profile, vsix: join(profile, "composer.vsix") });
}
