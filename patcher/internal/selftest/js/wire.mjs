// The two protocols that the model server speaks. DeepSeek's adapter moved from
// the first to the second in later releases.

/**
 * @typedef {object} Wire Each member is a piece of an event stream.
 * @property {string} start
 * @property {(text: string) => string} text
 * @property {(tool: string, id: string) => string} call
 * @property {(reason: string) => string} finish Takes the reason as chat completions spell it.
 * @property {(error: object) => string} error
 */

const data = (/** @type {object} */ value) => `data: ${JSON.stringify(value)}\n\n`

/** @type {(delta: object, reason?: string) => string} */
const choice = (delta, reason) => data({
  id: 'reply', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason ?? null }],
})

/** @type {Wire} */
const chatCompletions = {
  start: choice({ role: 'assistant' }),
  text: content => choice({ content }),
  call: (name, id) => choice({ tool_calls: [{ index: 0, id, type: 'function', function: { name, arguments: '{}' } }] }),
  finish: reason => `${choice({}, reason)}data: [DONE]\n\n`,
  error: error => data({ error }),
}

/** @type {(type: string, fields?: object) => string} */
const event = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`

/** @type {Record<string, string>} */
const STOP_REASONS = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' }

/** @returns {Wire} */
function messages() {
  let index = -1
  /** @type {(content_block: object, delta: object) => string} */
  const block = (content_block, delta) => event('content_block_start', { index: ++index, content_block })
    + event('content_block_delta', { index, delta })
    + event('content_block_stop', { index })
  const usage = { input_tokens: 1, output_tokens: 1 }
  return {
    start: event('message_start', { message: { id: 'reply', type: 'message', role: 'assistant', model: 'model', content: [], usage } }),
    text: text => block({ type: 'text', text: '' }, { type: 'text_delta', text }),
    call: (name, id) => block({ type: 'tool_use', id, name, input: {} }, { type: 'input_json_delta', partial_json: '{}' }),
    finish: reason => event('message_delta', { delta: { stop_reason: STOP_REASONS[reason] ?? reason, stop_sequence: null }, usage })
      + event('message_stop'),
    error: error => event('error', { error }),
  }
}

/**
 * Returns the protocol for one reply to a request for path, if path asks for a model's answer.
 * @param {string} path
 */
export function wireFor(path) {
  if (/\/chat\/completions(\?|$)/.test(path)) return chatCompletions
  return /\/messages(\?|$)/.test(path) ? messages() : undefined
}
