// Installs programs from conda-forge, each in a folder of its own under .cache/conda.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, PYTHON, WINDOWS } from "./paths.mjs";
import { findProgram, runQuietly } from "./programs.mjs";

/** Installs these package specs once, for this or another conda platform. Returns the folder. */
export function condaEnvironment(name, specs, platform) {
  const prefix = join(CACHE, "conda", name);
  const stamp = join(prefix, ".specs");
  const wanted = specs.join(" ");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return prefix;

  console.error(`Installing ${wanted} from conda-forge`);
  rmSync(prefix, { recursive: true, force: true });
  const options = ["--yes", "--no-pyc", "--override-channels", "--channel", "conda-forge"];
  if (platform) options.push("--platform", platform);
  runQuietly(micromamba(), ["create", "--prefix", prefix, ...options, ...specs], {
    env: {
      // Our own package cache: builds copy from it, so nobody else may clean it.
      CONDA_PKGS_DIRS: join(CACHE, "conda", "packages"),
      // The solver cannot ask another system for its version.
      ...(platform && { CONDA_OVERRIDE_OSX: "11.0", CONDA_OVERRIDE_GLIBC: "2.28" }),
    },
  });
  writeFileSync(stamp, wanted);
  return prefix;
}

/** Returns the path of micromamba, which is fetched if it is not on the PATH. */
function micromamba() {
  const prefix = join(CACHE, "conda", "micromamba");
  const fetched = join(prefix, WINDOWS ? "Library/bin/micromamba.exe" : "bin/micromamba");
  const program = findProgram("micromamba") ?? fetched;
  if (!existsSync(program)) {
    console.error("Installing micromamba from conda-forge");
    runQuietly(PYTHON, ["scripts/fetch_micromamba.py", prefix]);
  }
  return program;
}

/** Returns the records of installed packages: name, version, license, extracted_package_dir. */
export function condaPackages(prefix) {
  const records = join(prefix, "conda-meta");
  return readdirSync(records)
    .filter((file) => file.endsWith(".json"))
    .map((file) => JSON.parse(readFileSync(join(records, file), "utf8")));
}

/** Returns the path of a Python of this version for this machine. */
export function installPython(version) {
  const prefix = condaEnvironment(`python-${version}`, [`python=${version}`]);
  return join(prefix, WINDOWS ? "python.exe" : "bin/python");
}

/** Returns the folder that holds `nvim`. */
export function installNeovim() {
  return join(condaEnvironment("nvim", ["nvim>=0.11"]), "bin");
}
