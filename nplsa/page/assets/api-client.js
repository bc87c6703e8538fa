// The service's HTTP API. `ReportData` has the same read methods.

const REQUEST_TIMEOUT_MS = 30000;
const TOKEN_KEY = "nplsa-token";

export class HttpError extends Error {
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : detail?.[0]?.msg ?? `HTTP status ${status}`);
    this.status = status;
  }
}

/** Encode `parameters` as a query string, without the null ones. */
export function encodeParameters(parameters) {
  const entries = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return new URLSearchParams(entries).toString();
}

export class ApiClient {
  isReport = false;

  get token() {
    return sessionStorage.getItem(TOKEN_KEY) ?? "";
  }

  set token(token) {
    sessionStorage.setItem(TOKEN_KEY, token);
  }

  listTopics(query) {
    return this.#requestJson("topics", query);
  }

  getTopic(id, query) {
    return this.#requestJson(`topics/${id}`, query);
  }

  async getLatestPosts(id, query) {
    return (await this.#requestJson(`topics/${id}/posts`, query)).posts;
  }

  getHistory(query) {
    return this.#requestJson("history", query);
  }

  hasTopic() {
    return true;
  }

  async getProblems() {
    return (await this.#requestJson("readyz", {}, { acceptedStatus: 503 })).problems;
  }

  /** `name` is "topics" or "series". */
  async getCsv(name, query) {
    return (await this.#request(`${name}.csv`, query)).blob();
  }

  async classify(text, query) {
    return (await this.#requestJson("classify", query, { method: "POST", body: { texts: [text] } })).results[0];
  }

  editTopic(id, edit) {
    return this.#requestJson(`topics/${id}`, {}, { method: "PATCH", body: edit });
  }

  async #requestJson(...request) {
    return (await this.#request(...request)).json();
  }

  async #request(path, query, { method = "GET", body, acceptedStatus } = {}) {
    // A header value is a byte string, so the token is sent as its UTF-8 bytes.
    const token = String.fromCharCode(...new TextEncoder().encode(this.token));
    const response = await fetch(`${path}?${encodeParameters(query)}`, {
      method,
      body: JSON.stringify(body),
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        ...(body && { "Content-Type": "application/json" }),
      },
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    if (response.ok || response.status === acceptedStatus) return response;
    const { detail } = await response.json().catch(() => ({}));
    throw new HttpError(response.status, detail);
  }
}
