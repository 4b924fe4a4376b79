// A real OpenID provider (oidc-provider) on loopback, with its built-in login page, which takes any password.
// Arguments: the folder that holds node_modules, then a JSON object with port, clients, people and like.
// `like` says where groups go: in the "id token", in "userinfo", or where "keycloak" or "entra" put them.
import { generateKeyPairSync } from "node:crypto";
import { json } from "node:stream/consumers";

const { default: Provider } = await import(`${process.argv[2]}/node_modules/oidc-provider/lib/index.js`);
const { port, clients, people, like } = JSON.parse(process.argv[3]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

function groupClaims(groups) {
  if (like === "keycloak") return {};
  if (like !== "entra" || groups.length <= 200) return { groups };
  return { _claim_names: { groups: "src1" }, _claim_sources: { src1: { endpoint: "https://graph.example" } } };
}

const signedAccessTokens = {
  enabled: like === "keycloak",
  defaultResource: () => "urn:account",
  useGrantedResource: () => true,
  getResourceServerInfo: () => ({ scope: "email", audience: "account", accessTokenFormat: "jwt" }),
};

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients,
  jwks: { keys: [key] },
  pkce: { required: () => true },
  claims: { email: ["email"], profile: ["groups"] },
  scopes: ["openid", "User.Read", "https://outlook.office365.com/.default"],
  conformIdTokenClaims: like === "userinfo",
  discovery: like === "entra" ? { msgraph_host: `127.0.0.1:${port}` } : {},
  features: {
    clientCredentials: { enabled: true },
    introspection: { enabled: true },
    resourceIndicators: signedAccessTokens,
  },
  extraTokenClaims: (_, { accountId, clientId }) =>
    like === "keycloak" ? { azp: clientId, realm_access: { roles: people[accountId] } } : undefined,
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@plant.example`, ...groupClaims(people[sub]) }),
  }),
});

// The one route of Microsoft Graph that Stethos calls, as Microsoft documents it.
provider.use(async (context, next) => {
  if (context.path !== "/v1.0/me/checkMemberGroups") return next();
  const token = await provider.AccessToken.find(context.get("authorization").replace("Bearer ", ""));
  const { groupIds } = await json(context.req);
  if (!token?.scopes.has("User.Read")) context.status = 403;
  else if (groupIds.length > 20 || groupIds.some((id) => id.length !== 36)) context.status = 400;
  else context.body = { value: groupIds.filter((id) => people[token.accountId].includes(id)) };
});

provider.listen(port, "127.0.0.1");
