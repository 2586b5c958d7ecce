// Why a conversation's last task failed, by the table that history reads too. causes.go says how it is read.
// It only advises the user: no retry and no wait may depend on it.

import table from './causes.json' with { type: 'json' }
import type { Failure, LogEvent } from './dsh.ts'
import { statusOf } from './origin.ts'

type Match = { statuses?: string[], codes?: string[], words?: string[] }

/** `en` and `zh` are the cause and the next step, in one line. */
export type Cause = { advice: string, when: Match[], en: string, zh: string }

/** Whether a message holds more than reasoning and blanks. */
function answers(content: { type: string, text: string }[]): boolean {
  return content.some(({ type, text }) => type === 'text' ? text.trim() !== '' : type !== 'reasoning')
}

/** Returns what ended the last turn, unless that went well, was stopped or is still running. */
function lastFailure(events: readonly LogEvent[]): Failure | undefined {
  const latest = (...types: string[]) => events.findLastIndex(({ type }) => types.includes(type))
  const step = events.slice(latest('turn/start', 'step/start') + 1, latest('turn/end') + 1)
  const last = (wanted: string) => step.findLast(({ type }) => type === wanted)?.data
  const { kind, error } = last('turn/end')?.reason ?? {}
  if (kind === 'error') {
    const summaryError = last('compaction/end')?.error
    return error.code === 'CONTEXT_WINDOW_EXCEEDED' && summaryError
      ? { code: 'SUMMARY_FAILED', message: summaryError }
      : error
  }
  const reply = last('llm/retry') && last('assistant/message')?.message
  const unanswered = (kind === 'completed' || kind === 'max-tokens') && reply && !answers(reply.content)
  return unanswered ? { code: 'DOUBTFUL_REPLY', message: '' } : undefined
}

/** Returns the row for a log's last turn, if that failed or gave no answer. */
export function causeIn(events: readonly LogEvent[]): Cause | undefined {
  const failure = lastFailure(events)
  if (failure === undefined) return undefined
  const status = statusOf(failure)
  const names = status ? [String(status), `${Math.floor(status / 100)}xx`] : ['none']
  const message = String(failure.message).toLowerCase()
  const fits = ({ statuses, codes, words }: Match) =>
    (!statuses || statuses.some(name => names.includes(name)))
    && (!codes || codes.includes(failure.code))
    && (!words || words.some(word => message.includes(word)))
  return (table as Cause[]).find(({ when }) => when.some(fits))
}
