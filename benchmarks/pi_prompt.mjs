// Times the installed pi extension's prompt handler against a bare Python start: EXTENSION PYTHON CWD PROMPT...
import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const [extension, python, cwd, ...prompts] = process.argv.slice(2);
const handlers = {};
(await import(pathToFileURL(extension))).default({ on: (name, handler) => (handlers[name] = handler) });

const ratios = [];
for (const [number, prompt] of prompts.entries()) {
  const sessionManager = { getSessionId: () => `pi-${process.pid}-${number}`, getSessionFile: () => `${cwd}/none.jsonl` };
  const ctx = { cwd, sessionManager, hasUI: true, ui: { notify() {}, setStatus() {} } };
  const start = performance.now();
  spawnSync(python, ["-c", "pass"]);
  const middle = performance.now();
  await handlers.before_agent_start({ prompt }, ctx);
  ratios.push((performance.now() - middle) / (middle - start));
}
console.log(JSON.stringify(ratios));
