import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { OLDEST } from "../../scripts/lib/code-server.mjs";
import { testMainPath } from "./main-path.mjs";
import { sharedEditor } from "./suite.mjs";

const shared = sharedEditor({ version: OLDEST });
testMainPath(shared);

test("an editor without an MCP API shows an entry that starts the server", async () => {
  const { editor, window } = shared;
  await window.run("Chattrail: Toggle the MCP Server");
  await window.dialog("model's provider").getByRole("button", { name: "Turn On" }).click();
  await window.code('"mcpServers"').click();
  const { command, args } = JSON.parse(await window.copyAll()).mcpServers.chattrail;
  assert.deepEqual(args, ["mcp", "--workspace", editor.project]);

  const server = spawn(command, args, { env: { HOME: editor.home } });
  const params = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "test", version: "1" },
  };
  server.stdin.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`,
  );
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  const { value } = await lines.next();
  server.stdin.end();
  assert.match(JSON.parse(value).result.serverInfo.name, /chattrail/i);
});
