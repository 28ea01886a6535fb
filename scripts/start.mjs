// Opens an editor on the demo, with the extension freshly built.
// `npm start -- --browser` serves code-server even where Cursor or VS Code is installed.

import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, parse } from "node:path";
import { installExtension, startCodeServer } from "./lib/code-server.mjs";
import { buildDemo, profileArguments, writeSettings } from "./lib/demo.mjs";
import { VENV_BIN, WINDOWS } from "./lib/paths.mjs";
import { ScriptError, findProgram, main, runQuietly } from "./lib/programs.mjs";
import { setUp } from "./lib/setup.mjs";

// The demo's README says what to try.
const SETTINGS = { "workbench.startupEditor": "readme" };

await main(async () => {
  const desktop = process.argv.includes("--browser") ? undefined : findProgram("cursor", "code");
  if (!desktop && WINDOWS) {
    throw new ScriptError(
      "Put Cursor or VS Code on the PATH: code-server has no build for Windows.",
    );
  }
  setUp();
  const { buildVsix } = await import("./lib/vsix.mjs");
  console.error("Building the extension and the demo");
  const vsix = buildVsix();
  const folder = mkdtempSync(join(tmpdir(), "chattrail-"));
  const demo = buildDemo(folder);
  const profile = join(folder, "editor");
  if (desktop) {
    openDesktopEditor(desktop, { demo, profile, vsix });
    console.log(`\nOpened the demo in ${desktop}. Delete ${folder} when you are done.`);
    return;
  }
  try {
    await serveUntilStopped({ demo, profile, vsix });
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
});

// A desktop editor needs the real home folder, so a setting points the extension at the demo.
function openDesktopEditor(editor, { demo, profile, vsix }) {
  writeSettings(profile, { ...SETTINGS, "chattrail.cursorDirs": [demo.cursorDir] });
  const options = { env: { CHATTRAIL_DATA_DIR: demo.env.CHATTRAIL_DATA_DIR } };
  // Without --classic, Cursor may open its Agents Window, which runs no extensions.
  const classic = parse(editor).name === "cursor" ? ["--classic"] : [];
  const window = [...classic, "--new-window", "--disable-workspace-trust", demo.project];
  try {
    runQuietly(editor, [...profileArguments(profile), "--install-extension", vsix], options);
    runQuietly(editor, [...profileArguments(profile), ...window], { ...options, stdio: "ignore" });
  } catch (error) {
    throw new ScriptError(`${error.message}\nTo use a browser instead: npm start -- --browser`);
  }
}

async function serveUntilStopped({ demo, profile, vsix }) {
  installExtension({ profile, vsix });
  const password = randomBytes(12).toString("hex");
  const server = await startCodeServer({
    profile,
    password,
    settings: SETTINGS,
    // With .venv on the PATH, `chattrail` works in the editor's terminal.
    env: { ...process.env, ...demo.env, PATH: VENV_BIN + delimiter + process.env.PATH },
    args: ["--disable-workspace-trust", demo.project],
  });
  console.log(`\nThe demo is ready.\n\n  URL:      ${server.url}\n  Password: ${password}`);
  console.log("\nPress Ctrl+C to stop.");
  await Promise.race([server.exited, interruption()]);
  await server.stop();
}

// The handlers stay, because npm passes on a signal that the terminal has already sent.
function interruption() {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
}
