// Written by `guard install`; `guard uninstall` removes it. It runs: guard ARGUMENTS
import { spawn } from "node:child_process";

const TOOLS = new Set(["write", "edit", "multiedit", "apply_patch", "patch", "bash"]);

// Without guard, or if it fails, the answer is empty and the work goes on.
const ask = (payload) =>
  new Promise((resolve) => {
    // On Windows npm installs `guard.cmd`, which only a shell finds.
    const options = { cwd: payload.cwd, stdio: ["pipe", "pipe", "ignore"], timeout: 30000, shell: process.platform === "win32" };
    const child = spawn("guard", "ARGUMENTS".split(" "), options);
    const chunks = [];
    child.on("error", () => resolve({}));
    child.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()));
      } catch {
        resolve({});
      }
    });
    child.stdout?.on("data", (chunk) => chunks.push(chunk));
    child.stdin?.on("error", () => resolve({}));
    child.stdin?.end(JSON.stringify(payload));
  });

export const Guard = async ({ client, directory }) => {
  const send = async (fields) => {
    const answer = await ask({ cwd: directory, ...fields });
    if (answer.tell) await client.tui.showToast({ body: { message: answer.tell, variant: "warning" } });
    return answer;
  };
  return {
    "chat.message": async (input) => {
      await send({ hook: "chat.message", input });
    },
    "tool.execute.before": async (input, output) => {
      const { refuse } = TOOLS.has(input.tool) ? await send({ input, output }) : {};
      if (refuse) throw new Error(refuse);
    },
    "tool.execute.after": async (input, output) => {
      const { note } = TOOLS.has(input.tool) ? await send({ input, output }) : {};
      if (note) output.output += `\n\n${note}`;
    },
    "experimental.text.complete": async (input, output) => {
      await send({ input, output });
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await send(event);
    },
  };
};
