// The slow part of a .vsix: Python and our dependencies, zipped once for each target.

import AdmZip from "adm-zip";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceWithBytecode, zipStandardLibrary } from "./bytecode.mjs";
import { condaEnvironment } from "./conda.mjs";
import { addToZip, filesUnder, inScratchFolder } from "./files.mjs";
import { copyInterpreter } from "./interpreter.mjs";
import { CACHE, UV } from "./layout.mjs";
import { output } from "./programs.mjs";
import { whenChanged } from "./stamp.mjs";
import { PYTHON_VERSION } from "./targets.mjs";

const INPUTS = [
  "requirements.txt",
  "scripts/lib/bytecode.mjs",
  "scripts/lib/interpreter.mjs",
  "scripts/lib/runtime.mjs",
  "scripts/lib/targets.mjs",
];

const UNUSED_FILES = [
  // Launchers, which name the build machine's Python.
  /^(bin|Scripts)\/|^\.lock$/,
  /\.(pyi|c|h|chm|lib)$|\/tests\/|\.dist-info\/sboms\//,
  // CPython loads zstandard's other backend.
  /^zstandard\/(_cffi|backend_cffi)/,
  // These build C extensions. cryptography loads only `_cffi_backend`.
  /^(cffi|pycparser)\//,
  // Of pywin32, the MCP SDK needs the core alone.
  /^(adodbapi|isapi|pythonwin|win32com|win32comext|win32\/(Demos|include|scripts|test))\//,
];

// What the editor waits for. Python compiles the other libraries when it first imports them.
const START_UP_LIBRARIES =
  /^(attrs?|cattrs|click|filelock|jinja2|lsprotocol|markdown_it|platformdirs|pygls|typing_extensions)\b/;

/** Returns the path of a zip that holds `extension/runtime` and `extension/licenses`. */
export function runtimeZip(target) {
  const folder = join(CACHE, "runtime", target.name);
  const path = join(folder, "runtime.zip");
  whenChanged(join(folder, "stamp"), INPUTS, () => {
    console.error(`Building the Python runtime for ${target.name}`);
    inScratchFolder((stage) => {
      const runtime = join(stage, "runtime");
      const sitePackages = join(runtime, target.library, "site-packages");
      copyInterpreter(target, runtime, join(stage, "licenses"));
      installLibraries(target, sitePackages);
      if (target.strip) strip(target, runtime);
      zipStandardLibrary(target, runtime);
      replaceWithBytecode(sitePackages, START_UP_LIBRARIES);
      writeFileSync(join(runtime, "target"), target.name);
      const zip = new AdmZip();
      addToZip(zip, stage, "extension");
      mkdirSync(folder, { recursive: true });
      writeFileSync(path, zip.toBuffer());
    });
  });
  return path;
}

function installLibraries(target, sitePackages) {
  const options = [
    ...["--require-hashes", "--no-deps", "--only-binary", ":all:", "--link-mode", "copy"],
    ...["--python-version", PYTHON_VERSION, "--python-platform", target.wheels],
  ];
  output(UV, ["pip", "install", ...options, "--target", sitePackages, "-r", "requirements.txt"], {
    env: { MACOSX_DEPLOYMENT_TARGET: "11.0" },
  });
  for (const file of filesUnder(sitePackages)) {
    if (UNUSED_FILES.some((pattern) => pattern.test(file))) rmSync(join(sitePackages, file));
  }
}

// Linux only: stripping a macOS binary would break its signature.
function strip(target, runtime) {
  const name = `binutils_impl_${target.conda}`;
  const program = join(
    condaEnvironment(name, [name]),
    "bin",
    `${target.strip}-conda-linux-gnu-strip`,
  );
  const binaries = filesUnder(runtime).filter((file) => /^bin\/|\.so(\.[\d.]+)?$/.test(file));
  output(program, ["--strip-unneeded", ...binaries], { cwd: runtime });
}
