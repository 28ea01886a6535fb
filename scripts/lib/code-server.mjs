// Runs code-server, a VS Code for the browser, for the tests and for `npm start`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { condaEnvironment } from "./conda.mjs";
import { profileArguments, writeSettings } from "./demo.mjs";
import { ScriptError, runQuietly } from "./programs.mjs";

/** Built on VS Code 1.99, a base that Cursor has used. */
export const OLDEST_VERSION = "4.99.4";
export const NEWEST_VERSION = "4.114.0";

// An empty gallery keeps the editor off the network.
const OFFLINE = { EXTENSIONS_GALLERY: "{}" };

/**
 * Serves the editor on a free loopback port, and resolves to `{url, pid, exited, stop}`.
 * `env` is the editor's whole environment. Without a password, nobody is asked for one.
 */
export async function startCodeServer({
  version = NEWEST_VERSION,
  profile,
  env,
  settings,
  args,
  password,
}) {
  writeSettings(profile, settings);
  const [node, ...rest] = command(version, profile);
  const options = [
    ...["--bind-addr", "127.0.0.1:0", "--auth", password ? "password" : "none"],
    ...["--disable-telemetry", "--disable-update-check", "--disable-proxy"],
  ];
  const child = spawn(node, [...rest, ...options, ...(args ?? [])], {
    env: { ...env, ...OFFLINE, ...(password && { PASSWORD: password }) },
    // A process group of its own, so that its extension hosts and their servers end with it.
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = once(child, "exit");
  const kill = () => killGroup(child.pid);
  process.on("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await exited;
  };
  return { url: await listeningUrl(child), pid: child.pid, exited, stop };
}

export function installExtension({ version = NEWEST_VERSION, profile, vsix }) {
  const [node, ...rest] = command(version, profile);
  runQuietly(node, [...rest, "--install-extension", vsix, "--force"], {
    env: { ...OFFLINE, HOME: profile, XDG_DATA_HOME: profile },
  });
}

/** Installs this version once, and returns its folder. */
function installCodeServer(version) {
  return condaEnvironment(`code-server-${version}`, [`code-server=${version}`]);
}

/** Returns the command line. The package's launcher takes any `node`, and splits at spaces. */
function command(version, profile) {
  const prefix = installCodeServer(version);
  return [
    join(prefix, "bin", "node"),
    join(prefix, "share", "code-server", "out", "node", "entry.js"),
    ...["--config", join(profile, "code-server.yaml")],
    ...profileArguments(profile),
  ];
}

function listeningUrl(child) {
  return new Promise((resolve, reject) => {
    let log = "";
    const read = (chunk) => {
      log += chunk;
      const url = /listening on (http:\S+)\s/.exec(log)?.[1];
      if (!url) return;
      for (const stream of [child.stdout, child.stderr]) stream.off("data", read).resume();
      resolve(url);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("close", () => reject(new ScriptError(`code-server did not start:\n${log}`)));
  });
}

function killGroup(pid) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
