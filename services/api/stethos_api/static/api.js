// Requests to the public API. Addresses are relative, so the page also works under a proxy's path.

import { session, signOut } from "./session.js";

const LONGEST_PAGE = 10_000;

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** Whether the same request may succeed later: the server, or what it stands on, is away. */
  get isOutage() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/** A template tag that encodes each value as one segment of a path. */
export const path = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value]),
  );
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return text ? `${address}?${text}` : address;
}

/** Where an answer came from, and its version. A copy made with `{...answer}` keeps it; JSON leaves it out. */
export const ORIGIN = Symbol("origin");

/** `body` is a file, or something to send as JSON. */
export async function request(method, address, { query, body, key = session.key, headers: more } = {}) {
  const isFile = body instanceof Blob;
  const headers = { ...more, ...(key && { Authorization: `Bearer ${key}` }) };
  if (body) headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
  const options = { method, headers, body: isFile ? body : body && JSON.stringify(body), cache: "no-store" };
  const response = await fetch(withQuery(address, query), options).catch(() => {
    throw new Refusal(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && session.caller) signOut();
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, detail ?? `The server could not do this (error ${response.status}). Try again, or tell whoever runs Stethos.`);
}

export async function send(method, address, body, query, headers) {
  const response = await request(method, address, { body, query, headers });
  if (response.status === 204) return null;
  const [answer, version] = [await response.json(), response.headers.get("ETag")];
  return version ? Object.assign(answer, { [ORIGIN]: { address, version } }) : answer;
}

export const get = (address, query) => send("GET", address, undefined, query);
export const items = async (address, query) => (await get(address, query)).items;

/** Every item of a list, however many pages it takes. */
export async function everyItem(address, query) {
  const { items: found, next } = await get(address, { limit: LONGEST_PAGE, ...query });
  return next ? found.concat(await everyItem(address, { ...query, cursor: next })) : found;
}
