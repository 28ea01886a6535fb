/** The language server's process: starting it, asking it, and saying why it failed. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  State,
} from "vscode-languageclient/node";
import { serverProgram } from "./launch";
import { complain, reasonOf } from "./messages";
import { type Commands, DID_CHANGE, type Extension, type Requests } from "./protocol";
import { sharingOnDemand } from "./sharing";

const CRASHES_TOLERATED = 3;
const STDERR_KEPT = 4000;
/** The library would send a token that is `undefined` as one more parameter. */
const NEVER_CANCELLED = new vscode.CancellationTokenSource().token;

export class Server {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when chats change, and when the server starts or fails. */
  readonly onDidChange = this.changed.event;
  private readonly log = vscode.window.createOutputChannel("Chattrail", { log: true });
  private client: Promise<LanguageClient>;
  private crashes = 0;
  /** The end of what the process last wrote to stderr. */
  stderr = "";

  constructor(private readonly context: vscode.ExtensionContext) {
    this.client = this.watch(this.start());
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    params: Requests[Name]["params"],
    token = NEVER_CANCELLED,
  ): Promise<Requests[Name]["result"]> {
    return (await this.client).sendRequest(`_chattrail/${name}`, params, token);
  }

  async run<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name]["params"],
    token = NEVER_CANCELLED,
  ): Promise<Commands[Name]["result"]> {
    const params = { command: `chattrail.${name}`, arguments: [argument] };
    return (await this.client).sendRequest("workspace/executeCommand", params, token);
  }

  /** Waits for the old process, so that two never overlap. */
  restart(): void {
    this.client = this.watch(this.stop().then(() => this.start()));
  }

  async stop(): Promise<void> {
    await this.client.then((client) => client.stop()).catch(() => undefined);
  }

  private async start(): Promise<LanguageClient> {
    const { command, args } = serverProgram(this.context, "lsp");
    this.log.info("Starting", command, ...args);
    this.stderr = "";
    const child = spawn(command, args, { cwd: this.context.extensionPath, windowsHide: true });
    await once(child, "spawn");
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
    });
    const ended = new Promise<Error>((resolve) => {
      child.once("close", (code, signal) => {
        const lastLine = this.stderr.trim().split("\n").at(-1) ?? "";
        resolve(new Error(`The server ended with ${signal ?? `code ${code}`}. ${lastLine}`));
      });
    });
    const client = this.connect(child, ended);
    client.onNotification(DID_CHANGE, () => {
      this.changed.fire();
    });
    await client.start().catch(async () => {
      child.stdin.end();
      throw await ended;
    });
    return client;
  }

  private connect(child: ChildProcess, ended: Promise<Error>): LanguageClient {
    const client: LanguageClient = new Client(this.context, child, {
      documentSelector: [{ scheme: "file" }, { scheme: "vscode-remote" }],
      initializationOptions: options,
      outputChannel: this.log,
      markdown: { isTrusted: { enabledCommands: ["chattrail.openChat"] } },
      middleware: sharingOnDemand(
        () => client,
        (uri) => this.ask("touched", { uri }),
      ),
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (client.state === State.Running) void ended.then(this.recover);
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    });
    return client;
  }

  private readonly recover = (error: Error): void => {
    this.log.error(error.message);
    if (++this.crashes <= CRASHES_TOLERATED) {
      this.restart();
    } else {
      this.crashes = 0;
      this.client = this.watch(Promise.reject(error));
    }
  };

  async sendOptions(): Promise<void> {
    const settings = { chattrail: options() };
    await (await this.client).sendNotification("workspace/didChangeConfiguration", { settings });
  }

  private watch(starting: Promise<LanguageClient>): Promise<LanguageClient> {
    starting.then(
      () => {
        this.changed.fire();
      },
      async (error: unknown) => {
        this.log.error(reasonOf(error));
        this.changed.fire();
        if (await complain(error, "Show Log")) this.log.show();
      },
    );
    return starting;
  }
}

function options(): object {
  const settings = vscode.workspace.getConfiguration("chattrail");
  return { hover: settings.get("hover"), codeLens: settings.get("codeLens") };
}

class Client extends LanguageClient {
  constructor(
    private readonly context: vscode.ExtensionContext,
    child: ChildProcess,
    clientOptions: LanguageClient["clientOptions"],
  ) {
    super("chattrail", "Chattrail", () => Promise.resolve(child), clientOptions);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    const chattrail: Extension = { storage: this.context.globalStorageUri.fsPath };
    params.capabilities.experimental = { chattrail };
  }

  /** The library's own pop-ups name no cause; `Server` shows one that does. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
