// The loopback model server. Each case has one of its own.

import { EventEmitter, once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createHttp2Server } from 'node:http2'
import { connect } from 'node:net'
import { LOOPBACK, ownPorts } from './isolate.mjs'
import { protocolFor } from './protocols.mjs'
import { answer } from './replies.mjs'

/** @typedef {import('./replies.mjs').Reply} Reply */

/** Answers model requests from a script, and keeps them. It emits "request" or "summary" before it answers one. */
export class ModelServer extends EventEmitter {
  /** @type {string[]} The bodies of the requests so far. */
  requests = []
  /** @type {string[]} Those of compaction's, which are not among them. */
  summaries = []
  /** @type {string | undefined} What the requests are for now, if not for a step. Only "compaction" has a script. */
  purpose
  /** @type {number[]} The numbers of the requests whose connection closed before their reply had ended. */
  dropped = []
  /** @type {object | undefined} The latest response, for as long as it is open. */
  open
  url = ''
  #scripts
  /** @type {import('node:net').Socket[]} */
  #sockets = []

  /**
   * @param {Reply[]} script The reply to each request. The last one repeats.
   * @param {{ http2?: boolean, summaryScript?: Reply[] }} [options]
   */
  constructor(script, { http2, summaryScript = [answer] } = {}) {
    super()
    /** @type {(request: any, response: any) => void} */
    const serve = (request, response) => {
      let body = ''
      request.setEncoding('utf8').on('error', () => {}).on('data', (/** @type {string} */ text) => { body += text })
      request.on('end', () => this.reply(request.url, body, response))
    }
    this.#scripts = { script, summaryScript }
    // An idle connection that the server closed just as it was used again would lose a request.
    this.http = http2 ? createHttp2Server(serve) : createServer({ keepAliveTimeout: 0 }, serve)
    this.http.on('connection', socket => this.#sockets.push(socket))
  }

  /** Gives its port and connections back, since a machine may allow few open files. */
  close() {
    ownPorts.delete(Number(URL.parse(this.url)?.port))
    this.http.close()
    for (const socket of this.#sockets) socket.destroy()
  }

  /** @type {(url: string, body: string, response: any) => void} */
  reply(url, body, response) {
    const protocol = protocolFor(url)
    if (!protocol) return response.writeHead(404).end()
    const summary = this.purpose === 'compaction'
    if (this.purpose && !summary) return answer({ response, protocol, url, body, number: 0 })
    const script = summary ? this.#scripts.summaryScript : this.#scripts.script
    const number = (summary ? this.summaries : this.requests).push(body)
    this.open = response.on('close', () => {
      if (this.open === response) this.open = undefined
      if (!summary && !response.writableEnded) this.dropped.push(number)
    })
    this.emit(summary ? 'summary' : 'request')
    script[Math.min(number, script.length) - 1]({ response, protocol, url, body, number })
  }

  /** @returns {Promise<void>} */
  async listen() {
    await once(this.http.listen(0, LOOPBACK), 'listening')
    const { port } = /** @type {import('node:net').AddressInfo} */ (this.http.address())
    // fetch refuses these ports, and Windows can be set to hand them out.
    if (/^(1719|172[03]|2049|3659|4045|4190|506[01]|6000|6566|666[5-9]|6679|6697|10080)$/.test(String(port))) {
      await once(this.http.close(), 'close')
      return this.listen()
    }
    ownPorts.add(port)
    this.url = `http://${LOOPBACK}:${port}`
  }
}

/**
 * Returns a dispatcher that makes Node's fetch speak HTTP/2. fetch does that
 * only when TLS agrees on it, so a plain socket claims that it has.
 */
export function http2Dispatcher() {
  // Node shows its HTTP client only as the class of the default dispatcher, which it makes on first use.
  void Response
  const shared = (/** @type {number} */ version) => Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`))
  const Agent = (shared(2) ?? shared(1)).constructor
  return new Agent({
    allowH2: true,
    /** @type {(to: { port: string }, done: (error: Error | null, socket?: object) => void) => void} */
    connect({ port }, done) {
      const socket = Object.assign(connect({ host: LOOPBACK, port: Number(port) }), { alpnProtocol: 'h2' })
      once(socket, 'connect').then(() => done(null, socket), done)
    },
  })
}
