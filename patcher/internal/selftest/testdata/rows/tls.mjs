// Puts TLS before a case's server, and a path before that which the case can spoil.

import { generateKeyPairSync, randomUUID, sign, X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { createSecureServer } from 'node:http2'
import { connect, createServer } from 'node:net'
import tls from 'node:tls'
import { LOOPBACK, ownPorts } from '../../js/isolate.mjs'

/** Encodes one value of a certificate. */
function der(tag, ...parts) {
  const body = Buffer.concat(parts.map(part => Buffer.from(part)))
  const { length } = body
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255]
  return Buffer.concat([Buffer.from([tag, ...size]), body])
}

/** Makes a key and its own certificate for the loopback address. Node has no call for that. */
function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519')
  const list = (...parts) => der(0x30, ...parts)
  const ed25519 = list(der(6, [43, 101, 112]))
  const name = list(der(0x31, list(der(6, [85, 4, 3]), der(12, randomUUID()))))
  const always = list(der(0x17, '000101000000Z'), der(0x18, '99991231235959Z'))
  const address = list(der(6, [85, 29, 17]), der(4, list(der(0x87, LOOPBACK.split('.').map(Number)))))
  const signed = list(der(0xa0, der(2, [2])), der(2, [1]), ed25519, name, always, name,
    publicKey.export({ type: 'spki', format: 'der' }), der(0xa3, list(address)))
  const cert = new X509Certificate(list(signed, ed25519, der(3, [0], sign(null, signed, privateKey))))
  return { cert: String(cert), key: privateKey.export({ type: 'pkcs8', format: 'pem' }) }
}

let known
/** Returns the one identity that this process trusts. */
function trusted() {
  if (!known) tls.setDefaultCACertificates([(known = selfSigned()).cert])
  return known
}

/** A record that holds only HTTP/2's own frames is no longer than this. */
const LONGEST_CONTROL = 100

/** The way of one connection. */
class Path {
  /** Nothing crosses any more, and neither end is told. */
  dead = false
  /** A record of the next request is damaged. */
  damages = false

  constructor(client, server) {
    server.on('error', () => {}).on('data', data => this.dead || client.write(data)).on('close', () => this.dead || client.end())
    client.on('error', () => {}).on('close', () => this.dead || server.end()).on('data', data => {
      if (this.damages && data.length > LONGEST_CONTROL) {
        data[data.length - 1] ^= 1
        this.damages = false
      }
      if (!this.dead) server.write(data)
    })
  }
}

/**
 * Starts a server that hands each request to `serve(url, body, response)`. The response has its connection's `path`.
 * Its certificate is one that fetch trusts, unless it is a `stranger`.
 */
export async function secureServer({ stranger } = {}) {
  const paths = new Map()
  const sockets = []
  const inner = createSecureServer({ ...stranger ? selfSigned() : trusted(), allowHTTP1: true }, (request, response) => {
    const path = paths.get(request.socket.remotePort)
    let body = ''
    request.setEncoding('utf8').on('error', () => {}).on('data', text => { body += text })
    request.on('end', () => front.serve(request.url, body, Object.assign(response, { path })))
  })
  // Like most servers and unlike Node's, it does not answer a client's GOAWAY with its own.
  inner.on('session', session => { session.close = () => {} })
  const outer = createServer({ noDelay: true }, client => {
    const server = connect({ host: LOOPBACK, port: ports[0], noDelay: true })
    const path = new Path(client, server)
    server.on('connect', () => paths.set(server.localPort, path))
    sockets.push(client, server)
  })
  const ports = await Promise.all([inner, outer].map(async server => {
    await once(server.listen(0, LOOPBACK), 'listening')
    return server.address().port
  }))
  for (const port of ports) ownPorts.add(port)
  const front = {
    url: `https://${LOOPBACK}:${ports[1]}`,
    serve: undefined,
    close() {
      for (const port of ports) ownPorts.delete(port)
      for (const server of [inner, outer]) server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
  return front
}

/** Returns a row whose provider is reached over TLS. Its trial gets `paths`, with the path of each request. */
export const overTls = (row, options) => ({
  ...row,
  setUp() { throw new Error('the TLS server did not start') },
  async instead() {
    const front = await secureServer(options)
    return {
      provider: { ...row.provider, baseURL: front.url },
      setUp(trial) {
        trial.paths = []
        trial.server.http.on('close', front.close)
        front.serve = (url, body, response) => {
          if (!response.stream) trial.stop('fetch did not speak HTTP/2')
          trial.paths.push(response.path)
          trial.server.reply(url, body, response)
        }
        return row.setUp?.(trial)
      },
    }
  },
})
