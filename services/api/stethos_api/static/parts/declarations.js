// An asset as it is declared, without what the server adds to it.

/** What a PUT takes, from what a GET gave. */
export function declarationOf({ id, out_of_service, out_of_service_until, ...declared }) {
  return declared;
}
