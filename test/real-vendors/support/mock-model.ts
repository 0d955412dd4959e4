// A model API on loopback. It answers a prompt with a fixed list of tool calls, then a final text, or as a script says.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { PROTOCOLS } from "./protocols";

export const FINAL_ANSWER = "MOCK_FINAL_ANSWER";

// The two replies report different counts, so that a sum differs from a repeat.
export const CALL_USAGE = { input: 100, cached: 10, output: 20 };
const TEXT_USAGE = { input: 300, cached: 30, output: 7 };

export const uncachedTokens = ({ input, cached, output }) => input - cached + output;

const ERRORS = {
  401: { type: "authentication_error", status: "UNAUTHENTICATED" },
  404: { type: "not_found_error", status: "NOT_FOUND" },
  429: { type: "rate_limit_error", status: "RESOURCE_EXHAUSTED" },
};

export class MockModel {
  /** One call a reply, made even if the CLI did not offer that tool. */
  calls = [];
  /** The HTTP status to fail every request with. */
  status;
  /** The bodies of the requests that offered tools, which leaves out side requests such as for a title. */
  requests = [];
  /** The models that those requests named. */
  modelNames = new Set();
  /** Uncached input plus output, over the replies to those requests. */
  tokens = 0;
  /**
   * In place of `calls`: gives the reply to a request, perhaps later, from `{ turn, raw, body, headers }`. `turn` counts
   * the requests that offer tools, and side requests never come here. A reply is `{ call }`, `{ text }`, an error
   * `{ status, body }` or raw `{ events }`, with any of `usage`, `headers` and `stop`.
   */
  script;
  /** The ledger: every reply that was served, as `{ model, usage, isTurn }`. */
  served = [];

  #callsMade = 0;
  #server = createServer((request, response) => {
    // A CLI that is killed mid-request breaks its connection.
    this.#serve(request, response).catch(() => response.destroy());
  });

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** For a resumed conversation, whose first request may end in the result of an interrupted call. */
  restart(calls) {
    this.calls = calls;
    this.requests = [];
    this.#callsMade = 0;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request, response) {
    const protocol = PROTOCOLS.find(({ path }) => path.test(request.url.split("?")[0]));
    if (!protocol) return fail(response, 404);
    const raw = await readText(request);
    const body = JSON.parse(raw);
    const isTurn = protocol.offersTools(body);
    const model = body.model ?? /models\/([^:]+)/.exec(request.url)[1];
    const turn = this.requests.length;
    if (isTurn) {
      this.requests.push(raw);
      this.modelNames.add(model);
    }
    if (this.status) return fail(response, this.status);

    const reply =
      isTurn && this.script
        ? await this.script({ turn, raw, body, headers: request.headers })
        : this.#nextListedReply(isTurn, isTurn && protocol.hasToolResult(body));
    if (reply.status) return sendJson(response, reply);
    if (reply.events) return sendEvents(response, reply.events, reply.headers);
    const usage = { cached: 0, written: 0, reasoning: 0, ...(reply.usage ?? (reply.call ? CALL_USAGE : TEXT_USAGE)) };
    this.served.push({ model, usage, isTurn });
    if (isTurn) this.tokens += uncachedTokens(usage);
    sendEvents(response, protocol.events({ ...reply, usage }, body), reply.headers, protocol.trailer);
  }

  #nextListedReply(isTurn, hasToolResult) {
    if (isTurn && !hasToolResult) this.#callsMade = 0;
    const call = isTurn && this.calls[this.#callsMade++];
    return call ? { call } : { text: FINAL_ANSWER };
  }
}

function sendEvents(response, events, headers, trailer) {
  response.writeHead(200, { "content-type": "text/event-stream", ...headers });
  for (const event of events) {
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end(trailer);
}

function sendJson(response, { status, body, headers }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(body));
}

/** One body with the fields that each vendor's client looks for. */
function fail(response, code) {
  const error = { ...ERRORS[code], code, message: `mock ${ERRORS[code].type}` };
  sendJson(response, { status: code, body: { type: "error", error } });
}
