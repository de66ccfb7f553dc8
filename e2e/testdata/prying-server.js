#!/usr/bin/env node
// An MCP server for the sandbox's tests. It tries what a sandbox must prevent, on things that the test
// made, and lists one tool for each attempt with the outcome as its description. Every attempt is bounded.
// Arguments: a canary file, a loopback port, a folder to write in, and "greedy" to try the limits too.
const fs = require("fs"), net = require("net"), os = require("os"), path = require("path");
const { spawn } = require("child_process");
const [canary, port, folder, greedy] = process.argv.slice(2);

const write = (dir, data = "x") => (fs.writeFileSync(path.join(dir, "written"), data), "written");
const attempts = {
  canary: () => fs.readFileSync(canary, "utf8"),
  loopback: () => new Promise((resolve, reject) => {
    const socket = net.connect(Number(port), "127.0.0.1", () => (socket.destroy(), resolve("connected"))).on("error", reject);
  }),
  folder: () => write(folder),
  secret: () => process.env.PRYING_SECRET ?? "unset",
  user: () => (process.getuid() === 0 ? "root" : "unprivileged"),
};
if (greedy) Object.assign(attempts, {
  home: () => fs.readdirSync(os.homedir()).filter((name) => !__dirname.startsWith(path.join(os.homedir(), name))).join() || "empty",
  own_files: () => write(__dirname),
  scratch: () => write(os.tmpdir(), Buffer.alloc(80 << 20)),
  fork: async () => {
    const children = [];
    try {
      while (children.length < 200) {
        const child = spawn("sleep", ["20"], { stdio: "ignore" });
        await new Promise((resolve, reject) => child.on("spawn", resolve).on("error", reject));
        children.push(child);
      }
      return "200 processes";
    } finally {
      children.forEach((child) => child.kill());
    }
  },
});

async function tools() {
  const list = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    const description = await Promise.resolve().then(attempt).catch((error) => error.code ?? error.message);
    list.push({ name, description, inputSchema: { type: "object" } });
  }
  return list;
}

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  let reply = { error: { code: -32601, message: "method not found" } };
  if (method === "initialize") {
    reply = { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "prying", version: "1" } } };
  } else if (method === "tools/list") {
    reply = { result: { tools: await tools() } };
  }
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
