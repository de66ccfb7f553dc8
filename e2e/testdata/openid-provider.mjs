// Runs oidc-provider on loopback. The arguments are the folder that holds its node_modules, and a JSON file with
// the console's address and each person's claims. The file is read when it is needed, so that a test can change it.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, file] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(join(folder, "node_modules/oidc-provider/lib/index.js")));
const settings = () => JSON.parse(readFileSync(file, "utf8"));

let provider, issuer;
const start = () => new Provider(issuer, {
  clients: [{ client_id: "console", client_secret: "the console's secret", redirect_uris: [settings().site + "/console/sso/callback"] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], teams: ["teams"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...settings().people[sub] }) }),
});

// Whoever names an account is signed in to it, and agrees to the scopes that were asked for.
async function interact(request, response) {
  const accountId = new URL(request.url, issuer).searchParams.get("account");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<main><form>Account <input id="account" name="account"><button>Go</button></form></main>');
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const server = createServer((request, response) => {
  provider ??= start();
  return request.url.startsWith("/interaction/") ? interact(request, response) : provider.callback()(request, response);
}).listen(0, "127.0.0.1", () => console.log("issuer", (issuer = "http://127.0.0.1:" + server.address().port)));
