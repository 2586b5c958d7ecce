// The protocols that the model server speaks. DeepSeek's adapter moved from chat
// completions to Messages in later releases; pi-ai speaks them all.

/**
 * @typedef {object} Call A tool call. What is undefined is left out.
 * @property {string} [name]
 * @property {string} [id]
 * @property {string} args
 * @property {string} [streamed] What comes as deltas, where a protocol sends the arguments again at the end.
 *
 * @typedef {object} Wire Each member is a piece of an event stream.
 * @property {string} start
 * @property {(text: string) => string} text
 * @property {(text: string) => string} reasoning
 * @property {(call: Call) => string} call
 * @property {(reason: string) => string} finish Takes the reason as chat completions spell it.
 * @property {(error: object) => string} error
 * @property {() => string} [novel] A block of a type that no adapter knows.
 */

const data = (/** @type {object} */ value) => `data: ${JSON.stringify(value)}\n\n`

/** @type {(type: string, fields?: object) => string} */
const event = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`

/** @returns {Wire} */
function chatCompletions() {
  let index = 0
  /** @type {(delta: object, reason?: string) => string} */
  const choice = (delta, reason) => data({
    id: 'reply', object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason ?? null }],
  })
  return {
    start: choice({ role: 'assistant' }),
    text: content => choice({ content }),
    reasoning: reasoning_content => choice({ reasoning_content }),
    call: ({ name, id, args }) => choice({ tool_calls: [{ index: index++, id, type: 'function', function: { name, arguments: args } }] }),
    finish: reason => `${choice({}, reason)}data: [DONE]\n\n`,
    error: error => data({ error }),
  }
}

/** @returns {Wire} */
function messages() {
  let index = -1
  /** @type {(content_block: object, delta?: object) => string} */
  const block = (content_block, delta) => event('content_block_start', { index: ++index, content_block })
    + (delta ? event('content_block_delta', { index, delta }) : '')
    + event('content_block_stop', { index })
  const usage = { input_tokens: 1, output_tokens: 1 }
  /** @type {Record<string, string>} */
  const reasons = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens' }
  return {
    start: event('message_start', { message: { id: 'reply', type: 'message', role: 'assistant', model: 'model', content: [], usage } }),
    text: text => block({ type: 'text', text: '' }, { type: 'text_delta', text }),
    reasoning: thinking => block({ type: 'thinking', thinking: '', signature: '' }, { type: 'thinking_delta', thinking }),
    call: ({ name, id, args }) => block({ type: 'tool_use', id, name, input: {} }, { type: 'input_json_delta', partial_json: args }),
    finish: reason => event('message_delta', { delta: { stop_reason: reasons[reason] ?? reason, stop_sequence: null }, usage })
      + event('message_stop'),
    error: error => event('error', { error }),
    novel: () => block({ type: 'novel' }),
  }
}

/** @returns {Wire} */
function responses() {
  let output_index = -1
  /** @type {(opened: object, stream: string, delta: string, done: object) => string} */
  const item = (opened, stream, delta, done) => event('response.output_item.added', { output_index: ++output_index, item: opened })
    + event(`response.${stream}.delta`, { output_index, delta })
    + event('response.output_item.done', { output_index, item: { ...opened, ...done } })
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 }
  return {
    start: event('response.created', { response: { id: 'reply' } }),
    text: text => item({ type: 'message', id: 'msg', role: 'assistant' }, 'output_text', text, { content: [{ type: 'output_text', text }] }),
    reasoning: text => item({ type: 'reasoning', id: 'rs' }, 'reasoning_summary_text', text, { summary: [{ type: 'summary_text', text }] }),
    call: ({ name, id, args, streamed = args }) =>
      item({ type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: '' }, 'function_call_arguments', streamed, { arguments: args }),
    finish: reason => reason === 'length'
      ? event('response.incomplete', { response: { id: 'reply', status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' }, usage } })
      : event('response.completed', { response: { id: 'reply', status: 'completed', usage } }),
    error: error => event('response.failed', { response: { id: 'reply', status: 'failed', error } }),
  }
}

/** @returns {Wire} */
function gemini() {
  /** @type {(parts: object[], finishReason?: string) => string} */
  const candidate = (parts, finishReason) => data({ candidates: [{ content: { role: 'model', parts }, finishReason }] })
  return {
    start: '',
    text: text => candidate([{ text }]),
    reasoning: text => candidate([{ text, thought: true }]),
    call: ({ name, id, args }) => candidate([{ functionCall: { id, name, args: JSON.parse(args || '{}') } }]),
    finish: reason => candidate([], { stop: 'STOP', tool_calls: 'STOP', length: 'MAX_TOKENS' }[reason] ?? reason),
    error: error => data({ error }),
  }
}

/** @type {[RegExp, () => Wire][]} Bedrock is only ever refused, so any protocol does for it. */
const PATHS = [
  [/\/(chat\/completions|converse-stream)$/, chatCompletions],
  [/\/messages$/, messages],
  [/\/responses$/, responses],
  [/:streamGenerateContent$/, gemini],
]

/**
 * Returns the protocol for one reply to a request for url, if it asks for a model's answer.
 * @param {string} url
 */
export function wireFor(url) {
  return PATHS.find(([path]) => path.test(url.split('?')[0]))?.[1]()
}
