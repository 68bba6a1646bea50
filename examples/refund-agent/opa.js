// Runs Open Policy Agent on this machine, with its decision log going to a file.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const socketPath = "opa.sock";

async function post(path, body) {
  const sent = request({ socketPath, path, method: "POST" }).end(JSON.stringify(body));
  const [response] = await once(sent, "response");
  return json(response);
}

async function isListening() {
  const [response] = await once(request({ socketPath, path: "/health" }).end(), "response").catch(() => []);
  return response?.resume().statusCode === 200;
}

export async function startOpa(policy, log) {
  const flags = ["--server", "--addr", `unix://${socketPath}`, "--skip-version-check", "--log-level", "error"];
  const opa = spawn("opa", ["run", ...flags, "--set", "decision_logs.console=true", policy], {
    stdio: ["ignore", "inherit", openSync(log, "a")],
  });
  await once(opa, "spawn");
  const ended = once(opa, "close");
  while (!(await isListening())) {
    if (opa.exitCode !== null) throw new Error(`opa did not start; see ${log}`);
    await sleep(50);
  }
  return {
    ask: (path, input) => post(`/v1/data/${path}`, { input }),
    async stop() {
      opa.kill();
      await ended;
    },
  };
}
