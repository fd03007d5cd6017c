// Starts `tollgate lsp` for Tollgate files. All that knows the language, apart from highlighting, is in the server.

import { commands, window, workspace, type ExtensionContext } from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
/** The last restart. Each waits for the one before, so two servers never run at once. */
let restarted = Promise.resolve();

async function start(): Promise<void> {
  const command = workspace.getConfiguration("tollgate").get("path", "tollgate");
  client = new LanguageClient(
    "tollgate",
    "Tollgate",
    { command, args: ["lsp"] },
    {
      documentSelector: [
        { language: "tollgate", scheme: "file" },
        { language: "tollgate", scheme: "untitled" },
      ],
      initializationOptions: () => workspace.getConfiguration().get("tollgate"),
    },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command} lsp". Install Tollgate, or set tollgate.path to the command.`);
  }
}

async function stop(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
  client = undefined;
}

function restart(): Promise<void> {
  // A server that fails to stop in time is killed, and must not keep the next from starting.
  restarted = restarted.then(stop).then(start, start);
  return restarted;
}

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("tollgate.restart", restart),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("tollgate.path")) {
        void restart();
      } else if (change.affectsConfiguration("tollgate") && client?.isRunning()) {
        // The server then asks for the settings.
        void client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
      }
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return restarted.then(stop);
}
