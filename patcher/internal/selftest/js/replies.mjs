// What the model server can do with a request.

import { encode } from './protocols.mjs'

/**
 * @typedef {object} Exchange
 * @property {import('node:http').ServerResponse} response
 * @property {import('./protocols.mjs').Protocol} protocol
 * @property {string} url
 * @property {string} body
 * @property {number} number Which request this is, from 1.
 *
 * @typedef {(exchange: Exchange) => void} Reply
 * @typedef {(exchange: Exchange) => import('./protocols.mjs').Frame[]} Part A piece of a stream.
 */

/** The texts of a conversation. Each can be told from the others wherever it turns up. */
export const PROMPT = 'planted-prompt'
export const ANSWER = 'planted-answer'
export const PARTIAL = 'planted-partial'
export const TOOL_RESULT = 'planted-tool-result'

/** The one tool's name. */
export const TOOL = 'probe'

/** The upstream message of a failed request. Each differs, so that the last can be told from the first. */
export const complaint = (/** @type {number} */ number) => `upstream complaint ${number}.`

/** @type {(code: string, number: number) => object} */
const errorBody = (code, number) => ({ message: `${code}: ${complaint(number)}`, type: code, code })

/** @type {Part} */
export const start = ({ protocol }) => protocol.start()
/** @type {(content: string) => Part} */
export const text = content => ({ protocol }) => protocol.text(content)
/** @type {(content: string) => Part} */
export const reasoning = content => ({ protocol }) => protocol.reasoning(content)
export const partial = text(PARTIAL)
/** @type {(changed?: Partial<import('./protocols.mjs').Call>) => Part} */
export const callWith = changed => ({ protocol, number }) => protocol.call({ name: TOOL, id: `call_${number}`, args: '{}', ...changed })
export const call = callWith()
/** @type {(reason: string, tokens?: { input: number, output: number }) => Part} */
export const finish = (reason, tokens) => ({ protocol }) => protocol.finish(reason, tokens)
/** @type {(code: string) => Part} */
export const errorFrame = code => ({ protocol, number }) => protocol.error(errorBody(code, number))

/** @type {(then: (response: Exchange['response']) => void) => (...parts: Part[]) => Reply} */
const sending = then => (...parts) => exchange => {
  const { response, protocol } = exchange
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.write(encode(protocol, parts.flatMap(part => part(exchange))), () => then(response))
}

/** Sends parts, and ends the response in good order. */
export const stream = sending(response => response.end())
/** Sends parts, and breaks the connection or resets the HTTP/2 stream. */
export const cut = sending(response => response.destroy(new Error('cut')))
/** Sends parts, and falls silent. */
export const stall = sending(() => {})
/** Sends parts, and then only comments until the client closes. The server's `dropped` shows that it did. */
export const keepAlive = sending(response => {
  const timer = setInterval(() => response.destroyed ? clearInterval(timer) : response.write(': keep-alive\n\n'), 5)
})

/** @type {(reason: string, ...parts: Part[]) => Reply} A stream with a start and a finish. */
export const reply = (reason, ...parts) => stream(start, ...parts, finish(reason))
export const answer = reply('stop', text(ANSWER))
export const toolCall = reply('tool_calls', call)

/** @type {(status: number, code?: string, headers?: Record<string, string>) => Reply} */
export const refuse = (status, code = 'refused', headers = {}) => ({ response, number }) => response
  .writeHead(status, { 'content-type': 'application/json', ...headers })
  .end(JSON.stringify({ error: errorBody(code, number) }))

/** @type {(value: () => string) => Reply} Refuses with a Retry-After, which is made as it is sent. */
export const slowDown = value => exchange => refuse(429, 'slow_down', { 'retry-after': value() })(exchange)

export const overflow = refuse(400, 'context_length_exceeded')
