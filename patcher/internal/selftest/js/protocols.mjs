// The protocols that the model server speaks. DeepSeek's adapter moved from chat
// completions to Messages in later releases; pi-ai speaks them all.

/**
 * @typedef {object} Call A tool call. What is undefined is left out.
 * @property {string} [name]
 * @property {string} [id]
 * @property {string} args
 * @property {number} [index] Its place in the reply, if not the next.
 * @property {string} [streamed] What comes as deltas, where a protocol sends the arguments again at the end.
 * @property {string} [item] Its second id, where a protocol has one.
 *
 * @typedef {object | string} Frame The data of one event.
 * @typedef {(whole: string) => string[]} Split Cuts a text or a call's arguments into the pieces to send.
 *
 * @typedef {object} Protocol Writes the frames of one reply.
 * @property {() => Frame[]} start
 * @property {(text: string) => Frame[]} text
 * @property {(text: string) => Frame[]} reasoning
 * @property {(call: Call) => Frame[]} call
 * @property {(reason: string, tokens?: { input: number, output: number }) => Frame[]} finish The reason is as in chat completions.
 * @property {(error: object) => Frame[]} error
 * @property {boolean} [named] Each event bears its frame's type as its name.
 */

/** @type {(split: Split) => Protocol} */
function chatCompletions(split) {
  let calls = 0
  /** @type {(delta: object, reason?: string) => object} */
  const choice = (delta, reason) => ({
    id: 'reply', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason ?? null }],
  })
  return {
    start: () => [choice({ role: 'assistant' })],
    text: text => split(text).map(content => choice({ content })),
    reasoning: text => split(text).map(reasoning_content => choice({ reasoning_content })),
    call: ({ name, id, args, index = calls++ }) => split(args).map((piece, i) => choice({
      tool_calls: [{ index, ...i === 0 && { id, type: 'function' }, function: { ...i === 0 && { name }, arguments: piece } }],
    })),
    finish: (reason, tokens) =>
      [{ ...choice({}, reason), usage: tokens && { prompt_tokens: tokens.input, completion_tokens: tokens.output } }, '[DONE]'],
    error: error => [{ error }],
  }
}

/** @type {(split: Split) => Protocol} */
function messages(split) {
  let blocks = 0
  /** @type {(content_block: object, deltas: object[], index?: number) => Frame[]} */
  const block = (content_block, deltas, index = blocks) => {
    blocks++
    const middle = deltas.map(delta => ({ type: 'content_block_delta', index, delta }))
    return [{ type: 'content_block_start', index, content_block }, ...middle, { type: 'content_block_stop', index }]
  }
  const usage = ({ input = 1, output = 1 } = {}) => ({ input_tokens: input, output_tokens: output })
  /** @type {Record<string, string>} */
  const reasons = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' }
  const message = { id: 'reply', type: 'message', role: 'assistant', model: 'model', content: [], usage: usage() }
  return {
    named: true,
    start: () => [{ type: 'message_start', message }],
    text: text => block({ type: 'text', text: '' }, split(text).map(text => ({ type: 'text_delta', text }))),
    reasoning: text => block({ type: 'thinking', thinking: '', signature: '' },
      [...split(text).map(thinking => ({ type: 'thinking_delta', thinking })), { type: 'signature_delta', signature: 'signed' }]),
    call: ({ name, id, args, index }) =>
      block({ type: 'tool_use', id, name, input: {} }, split(args).map(partial_json => ({ type: 'input_json_delta', partial_json })), index),
    finish: (reason, tokens) => [
      { type: 'message_delta', delta: { stop_reason: reasons[reason] ?? reason, stop_sequence: null }, usage: usage(tokens) },
      { type: 'message_stop' },
    ],
    error: error => [{ type: 'error', error }],
  }
}

/** @type {[RegExp, (split: Split) => Protocol][]} By the path that is asked for. The project's own tests add more. */
export const PROTOCOLS = [[/\/chat\/completions$/, chatCompletions], [/\/messages$/, messages]]

/** @type {(url: string, split?: Split) => Protocol | undefined} Starts a reply to a request for url, if that asks a model. */
export const protocolFor = (url, split = whole => [whole]) => PROTOCOLS.find(([path]) => path.test(url.split('?')[0]))?.[1](split)

/** @type {(protocol: Protocol, frames: Frame[]) => string} Returns frames as an event stream. */
export const encode = ({ named }, frames) => frames.map(frame =>
  `${named ? `event: ${Object(frame).type}\n` : ''}data: ${typeof frame === 'string' ? frame : JSON.stringify(frame)}\n\n`).join('')
