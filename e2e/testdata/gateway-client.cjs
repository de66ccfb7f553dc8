// Makes calls with the official TypeScript client, and prints what became of each.
// Usage: [TOKEN=...] node gateway-client.cjs CALLS (URL | COMMAND...)
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { CreateMessageRequestSchema, ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function runAsTask(client, params) {
  let started = false;
  for await (const message of client.experimental.tasks.callToolStream(params, undefined, { task: { ttl: 60000 } })) {
    started ||= message.type === "taskCreated";
    if (message.type === "error") throw message.error;
    if (message.type === "result" && started) return message.result;
  }
  throw new Error("no task was started");
}

async function main(calls, target, ...args) {
  const client = new Client({ name: "e2e", version: "1" }, { capabilities: { sampling: {}, elicitation: {} } });
  client.onerror = (error) => console.error(error);
  client.setRequestHandler(CreateMessageRequestSchema, () => ({ role: "assistant", model: "none", content: { type: "text", text: "sampled" } }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve: true } }));
  const headers = process.env.TOKEN ? { Authorization: `Bearer ${process.env.TOKEN}` } : {};
  await client.connect(target.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
    : new StdioClientTransport({ command: target, args, env: process.env }));

  for (const { task, ...params } of JSON.parse(calls)) {
    const listed = (await client.listTools()).tools.some((tool) => tool.name === params.name);
    const result = await (task ? runAsTask(client, params) : client.callTool(params));
    const outcome = result.isError ? `denied ${result._meta?.["toolward/denial"]?.rule ?? JSON.stringify(result)}` : "ok";
    console.log([params.name, !listed && "unlisted", task && "task", outcome].filter(Boolean).join(" "));
  }
  await client.close();
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
