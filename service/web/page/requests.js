// Requests to the service, whose failures all become errors with a plain message.

// An address that holds a password cannot be the base of a request.
export const addressOf = (path) => new URL(path, location.origin + location.pathname).href;

function unreachable() {
  return Object.assign(new Error("The service cannot be reached."), {
    isUnreachable: true,
    hint: "It may have been stopped, or the network may be down. Your drafts are kept in this browser.",
  });
}

async function orUnreachable(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error.name === "AbortError" ? error : unreachable();
  }
}

async function failureOf(response) {
  const told = await response.json().catch(() => ({}));
  if (told.error) return Object.assign(new Error(), told.error);
  // Only a proxy answers without Tenon's JSON.
  return response.status >= 502 ? unreachable() : new Error(`The request was refused with status ${response.status}.`);
}

export async function respond(path, options) {
  const response = await orUnreachable(fetch(addressOf(path), options));
  if (!response.ok) throw await failureOf(response);
  return response;
}

export async function request(path, options) {
  const response = await respond(path, options);
  return response.status === 204 ? null : orUnreachable(response.json());
}

export function post(path, { sql, parameters = [], options = {}, signal }) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify({ sql: sql.toWellFormed(), parameters });
  return request(`${path}?${new URLSearchParams(options)}`, { method: "POST", headers, body, signal });
}

// For the page's own questions, which must neither wait for the user's statement nor touch its transaction.
export const askAside = (sql, ...parameters) => post("v1/query", { sql, parameters });
