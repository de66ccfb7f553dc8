// Signs in with the official TypeScript client, which is given only an address. Then it answers each line of its input in one session.
// A line is a label, and then "list", "expire" (which spoils the access token, so that the client has to refresh it), or a tool and its arguments.
// Usage: node signin-client.cjs URL
const http = require("node:http");
const readline = require("node:readline");
const { once } = require("node:events");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(address) {
  let arrived;
  const code = new Promise((resolve) => (arrived = resolve));
  const server = http.createServer((request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    if (url.pathname === "/callback") {
      arrived(url.searchParams.get("code"));
      // As some clients do, it sends the browser on to another origin.
      response.writeHead(302, { Location: `http://localhost:${server.address().port}/done` }).end();
    } else {
      response.writeHead(200, { "Content-Type": "text/html" }).end("<main>Back at the client</main>");
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const redirectUrl = `http://127.0.0.1:${server.address().port}/callback`;
  const kept = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    invalidateCredentials: () => void delete kept.tokens,
    redirectToAuthorization: (url) => console.log(`open ${url}`),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
  const first = transport();
  await new Client({ name: "e2e", version: "1" }).connect(first).catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  await first.finishAuth(await code);
  const client = new Client({ name: "e2e", version: "1" });
  await client.connect(transport());
  const run = async (name, ...json) => {
    if (name === "expire") kept.tokens.access_token += "X";
    if (name === "expire" || name === "list") return (await client.listTools()).tools.map((tool) => tool.name).join(" ");
    return (await client.callTool({ name, arguments: JSON.parse(json.join(" ")) })).content[0].text;
  };
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [label, ...words] = line.split(" ");
    const outcome = await run(...words).catch((error) => (error instanceof UnauthorizedError ? "must sign in" : String(error)));
    console.log(`${label}: ${outcome.replaceAll("\n", " ")}`);
  }
}

main(process.argv[2]).catch((error) => {
  console.error(error);
  process.exit(1);
});
