// What the model server can do with a request.

/**
 * @typedef {object} Exchange
 * @property {import('node:http').ServerResponse} response
 * @property {import('./wire.mjs').Wire} wire
 * @property {string} url
 * @property {number} number Which request this is, from 1.
 *
 * @typedef {(exchange: Exchange) => void} Reply
 * @typedef {(exchange: Exchange) => string} Part A piece of a stream.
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

/** @type {Part} */
export const start = ({ wire }) => wire.start
/** @type {(content: string) => Part} */
export const text = content => ({ wire }) => wire.text(content)
/** @type {(content: string) => Part} */
export const reasoning = content => ({ wire }) => wire.reasoning(content)
export const partial = text(PARTIAL)
/** @type {(changed?: Partial<import('./wire.mjs').Call>) => Part} */
export const callWith = changed => ({ wire, number }) => wire.call({ name: TOOL, id: `call_${number}`, args: '{}', ...changed })
export const call = callWith()
/** @type {Part} */
export const novelBlock = ({ wire }) => wire.novel?.() ?? ''
/** @type {Part} */
export const garbage = () => 'event: content_block_delta\ndata: {"cut\n\n'
/** @type {(reason: string) => Part} */
export const finish = reason => ({ wire }) => wire.finish(reason)
/** @type {(code: string) => Part} */
export const errorFrame = code => ({ wire, number }) => wire.error(errorBody(code, number))
const answerText = text(ANSWER)

/** @type {(code: string, number: number) => object} */
const errorBody = (code, number) => ({ message: `${code}: ${complaint(number)}`, type: code, code })

/** @type {(then: (response: Exchange['response']) => void) => (...parts: Part[]) => Reply} */
const sending = then => (...parts) => exchange => {
  const { response } = exchange
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.write(parts.map(part => part(exchange)).join(''), () => then(response))
}

/** Sends parts, and ends the response in good order. */
export const stream = sending(response => response.end())
/** Sends parts, and breaks the connection or resets the HTTP/2 stream. */
export const cut = sending(response => response.destroy(new Error('cut')))
/** Sends parts, and falls silent. */
export const stall = sending(() => {})

/** @type {Reply} Never sends the headers. */
export const silence = () => {}
/** @type {Reply} */
export const reset = ({ response }) => void response.socket?.resetAndDestroy()

export const answer = stream(start, answerText, finish('stop'))
export const longAnswer = stream(start, answerText, finish('length'))
export const toolCall = stream(start, call, finish('tool_calls'))

/** @type {(status: number, body: string) => Reply} */
export const page = (status, body) => ({ response }) => response.writeHead(status, { 'content-type': 'text/html' }).end(body)

/** @type {(status: number, code?: string, headers?: Record<string, string>) => Reply} */
export const refuse = (status, code = 'refused', headers = {}) => ({ response, number }) => response
  .writeHead(status, { 'content-type': 'application/json', ...headers })
  .end(JSON.stringify({ error: errorBody(code, number) }))

/** @type {(value: () => string) => Reply} Refuses with a Retry-After, which is made as it is sent. */
export const slowDown = value => exchange => refuse(429, 'slow_down', { 'retry-after': value() })(exchange)

/** @type {Reply} Sends the client to the same address again. */
export const redirect = ({ response, url }) => void response.writeHead(307, { location: url }).end()

export const overflow = refuse(400, 'context_length_exceeded')
