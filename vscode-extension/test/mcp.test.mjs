// Turning the MCP server on, in editors with and without an API for that.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { newest, oldest } from "./support/suite.mjs";

oldest.test(
  "an editor without an MCP API shows an entry that starts the server",
  async ({ editor, window }) => {
    await window.statusMenu("Toggle the MCP Server");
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
  },
);

newest.test("MCP is off until its warning is accepted", async ({ window }) => {
  await window.statusMenu("Toggle the MCP Server");
  await window
    .dialog("sent to the model's provider")
    .getByRole("button", { name: "Turn On" })
    .click();
  await window.notification("The MCP server is on").waitFor();
  await window.statusMenu("Toggle the MCP Server");
  await window.notification("The MCP server is off").waitFor();
});
