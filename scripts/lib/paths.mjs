// The paths of the checkout's folders and programs.

import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const WINDOWS = process.platform === "win32";

export const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..", "..");
export const CACHE = join(ROOT, ".cache");
export const DIST = join(ROOT, "dist");
export const EXTENSION = join(ROOT, "vscode-extension");
export const VENV = join(ROOT, ".venv");
export const VENV_BIN = join(VENV, WINDOWS ? "Scripts" : "bin");
export const PYTHON = join(VENV_BIN, "python");
export const UV = join(VENV_BIN, "uv");
