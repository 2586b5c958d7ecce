// The loopback model server. Each case has one of its own.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createHttp2Server } from 'node:http2'
import { connect } from 'node:net'
import { LOOPBACK, ownPorts } from './isolate.mjs'
import { answer } from './replies.mjs'
import { serveWebSocket } from './websocket.mjs'
import { wireFor } from './wire.mjs'

/** Describes an uploaded file of one byte, as the Messages protocol does. */
const uploaded = (/** @type {number} */ number) => ({
  id: `file-${number}`, filename: 'picture.png', type: 'file', mime_type: 'image/png', size_bytes: 1, created_at: new Date().toISOString(),
})

/** Answers model requests from a script, and keeps them. */
export class ModelServer {
  /** @type {string[]} The bodies of the requests so far. */
  requests = []
  /** While this is set, requests are a compaction's: answered, but not counted. */
  summarising = false
  /** How many files were uploaded, which is not counted among the requests. */
  uploads = 0
  url = ''
  #server
  #script
  /** @type {import('node:net').Socket[]} */
  #sockets = []

  /**
   * @param {import('./replies.mjs').Reply[]} script The reply to each request. The last one repeats.
   * @param {boolean} http2
   */
  constructor(script, http2) {
    /** @type {(request: any, response: any) => void} */
    const serve = (request, response) => {
      let body = ''
      request.on('error', () => {}).on('data', (/** @type {Buffer} */ bytes) => { body += bytes }).on('end', () => {
        if (request.url.endsWith('/files')) response.writeHead(200).end(JSON.stringify(uploaded(++this.uploads)))
        else if (request.url.startsWith('/rooms/')) response.writeHead(200).end()
        else this.#reply(request.url, body, response)
      })
    }
    this.#script = script
    // An idle connection that the server closed just as it was used again would lose a request.
    this.#server = http2 ? createHttp2Server(serve) : createServer({ keepAliveTimeout: 0 }, serve)
    this.#server.on('connection', socket => this.#sockets.push(socket))
  }

  /** Gives its port and connections back, since a machine may allow few open files. */
  close() {
    ownPorts.delete(Number(URL.parse(this.url)?.port))
    this.#server.close()
    for (const socket of this.#sockets) socket.destroy()
  }

  /** Also answers over WebSocket, where each message is a request. */
  acceptWebSockets() {
    this.#server.on('upgrade', (request, socket) => serveWebSocket(request, socket, (body, response) => this.#reply(request.url, body, response)))
  }

  /** @type {(url: string, body: string, response: any) => void} */
  #reply(url, body, response) {
    const wire = wireFor(url)
    if (!wire) return response.writeHead(404).end()
    if (this.summarising) return answer({ response, wire, url, number: 0 })
    const number = this.requests.push(body)
    this.#script[Math.min(number, this.#script.length) - 1]({ response, wire, url, number })
  }

  /** @returns {Promise<void>} */
  async listen() {
    await once(this.#server.listen(0, LOOPBACK), 'listening')
    const { port } = /** @type {import('node:net').AddressInfo} */ (this.#server.address())
    // fetch refuses these ports, and Windows can be set to hand them out.
    if (/^(1719|172[03]|2049|3659|4045|4190|506[01]|6000|6566|666[5-9]|6679|6697|10080)$/.test(String(port))) {
      await once(this.#server.close(), 'close')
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
