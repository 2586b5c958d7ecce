// What the model server can do with a request, beyond what the shipped rows need.

import { ANSWER, reply, text } from '../../js/replies.mjs'
import { encode } from './protocols.mjs'

export * from '../../js/replies.mjs'

/** A block of a type that no adapter knows. Only Messages has blocks. */
export const novelBlock = ({ protocol }) =>
  protocol.named ? [{ type: 'content_block_start', index: 0, content_block: { type: 'novel' } }, { type: 'content_block_stop', index: 0 }] : []

/** Sends a frame that is no JSON, after a start. */
export const garbage = ({ response, protocol }) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.end(`${encode(protocol, protocol.start())}event: content_block_delta\ndata: {"cut\n\n`)
}

/** Never sends the headers. */
export const silence = () => {}
export const reset = ({ response }) => void response.socket?.resetAndDestroy()
export const longAnswer = reply('length', text(ANSWER))
export const page = (status, body) => ({ response }) => response.writeHead(status, { 'content-type': 'text/html' }).end(body)

/** Sends the client to the same address again. */
export const redirect = ({ response, url }) => void response.writeHead(307, { location: url }).end()
