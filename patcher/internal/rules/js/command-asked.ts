// What an answer of /retries is made from, and in which language.

import type { Copy } from './copies.ts'
import type { Context, LogEvent } from './dsh.ts'
import { maybe } from './maybe.ts'
import { peek } from './private.ts'

/** Picks the wording in the user's language. */
export type Say = (en: string, zh: string) => string

/** What an answer is made from. There are no `events` where the conversation's log cannot be read. */
export type Asked = { ctx: Context, copy: Copy | 'older', events: readonly LogEvent[] | undefined, say: Say }

/** The chat shows only the start of `text`, until it is clicked. */
export type Answer = { kind: 'success' | 'error', text: string }

/** DSH does not tell a plugin the page's language, so we go by what the user has written. */
function writesChinese(events: readonly LogEvent[]): boolean {
  return events.some(({ type, data }) => type === 'user/message' && data.source?.kind === 'user'
    && data.content.some(({ text = '' }) => /\p{Script=Han}/u.test(text)))
}

export function askedIn(ctx: Context, copy: Copy | 'older', agent: object): Asked {
  const events = maybe(() => [...peek.events(agent)])
  const chinese = maybe(() => writesChinese(events ?? []))
  return { ctx, copy, events, say: (en, zh) => chinese ? zh : en }
}
