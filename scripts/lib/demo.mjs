// Builds the demo, and an editor profile for it that is apart from the user's own.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PYTHON } from "./paths.mjs";
import { runQuietly } from "./programs.mjs";

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/**
 * Builds the demo in an empty folder, and returns `{project, cursorDir, env}`. With the variables
 * in `env`, a process finds the demo's chats and none of the user's.
 */
export function buildDemo(folder) {
  return JSON.parse(runQuietly(PYTHON, ["scripts/demo.py", folder]));
}

/** Returns the arguments that make an editor use the profile in this folder. */
export function profileArguments(profile) {
  return [
    "--user-data-dir",
    join(profile, "data"),
    "--extensions-dir",
    join(profile, "extensions"),
  ];
}

export function writeSettings(profile, settings = {}) {
  const user = join(profile, "data", "User");
  mkdirSync(user, { recursive: true });
  writeFileSync(
    join(user, "settings.json"),
    JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2),
  );
}
