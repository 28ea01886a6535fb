// Makes a trimmed CPython for any target from conda-forge's packages.

import { copyFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { condaEnvironment, condaPackages } from "./conda.mjs";
import { filesUnder } from "./files.mjs";
import { PYTHON_VERSION } from "./targets.mjs";

// SQLite withdrew its release 3.52.0.
const SQLITE = "libsqlite>=3.53";

const STANDARD_LIBRARY = /^(lib\/python3\.\d+|Lib|DLLs)\//;

const UNUSED_MODULES = new RegExp(
  "/(" +
    [
      "__pycache__|site-packages|config-[^/]+|_sysconfigdata_\\w+conda\\w+",
      "test|unittest|doctest|_test\\w+|_ctypes_test|_?xx\\w+",
      "idlelib|_?tkinter|turtle|turtledemo|_?curses|_curses_panel|readline|_pyrepl",
      "ensurepip|venv|pydoc|pydoc_data|pdb|pickletools|_pydecimal|_pydatetime|_pyio",
      "_?dbm|xmlrpc|imaplib|poplib|smtplib|mailbox|winsound",
      // `platform` does without it, and it crashes Wine.
      "_wmi",
    ].join("|") +
    ")[/.]|\\.(pdb|lib|ico|orig)$",
);

// The shared libraries that the remaining modules link, under the names they link them by.
const LIBRARIES = [
  /^lib\/lib(bz2\.so\.1\.0|(crypto|expat|ffi|lzma|mpdec|sqlite3|ssl|uuid|z)\.so\.\d+)$/,
  /^lib\/lib(bz2|sqlite3|(crypto|expat|ffi|lzma|mpdec|ssl|z)\.\d+)\.dylib$/,
  /^Library\/bin\/(ffi-\d+|lib(bz2|crypto|expat|lzma|mpdec|ssl)[-\dx]*|sqlite3|zlib)\.dll$/,
  /^(python3\d*|vcruntime140(_1)?)\.dll$/,
];

/** Writes the interpreter into `runtime`, and its parts' licences into `licenses`. */
export function copyInterpreter(target, runtime, licenses) {
  const specs = [`python=${PYTHON_VERSION}`, SQLITE];
  const destination = (file) => destinationOf(file, [...LIBRARIES, ...(target.libraries ?? [])]);
  const environment = condaEnvironment(`runtime-${target.name}`, specs, target.conda);
  for (const record of condaPackages(environment)) {
    // Installing writes the build path into files and so breaks macOS signatures. The unpacked
    // package is untouched.
    const source = record.extracted_package_dir;
    const files = filesUnder(source).filter(destination);
    for (const file of files) {
      const path = join(runtime, destination(file));
      mkdirSync(dirname(path), { recursive: true });
      copyFileSync(join(source, file), path);
    }
    if (files.length > 0) copyLicense(record, licenses);
  }
}

function destinationOf(file, libraries) {
  if (file === `bin/python${PYTHON_VERSION}`) return "bin/python3";
  if (file === "python.exe") return file;
  if (STANDARD_LIBRARY.test(file)) return UNUSED_MODULES.test(file) ? undefined : file;
  if (!libraries.some((pattern) => pattern.test(file))) return undefined;
  // Windows looks for DLLs beside the program.
  return file.endsWith(".dll") ? basename(file) : file;
}

function copyLicense({ name, version, license, extracted_package_dir: source }, licenses) {
  const folder = join(licenses, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "ABOUT.txt"), `${name} ${version}\nLicense: ${license}\n`);
  const texts = join(source, "info", "licenses");
  // SQLite is in the public domain and has no text.
  if (existsSync(texts)) cpSync(texts, folder, { recursive: true, dereference: true });
}
