// The chat command /retries. DSH logs its answer, so that holds no path and no failure's text.

import { askedIn, type Answer } from './command-asked.ts'
import { setPatience } from './command-patience.ts'
import { report } from './command-report.ts'
import type { Copy } from './copies.ts'
import type { Context } from './dsh.ts'
import { maybe } from './maybe.ts'

/** Adds the command wherever DSH has commands. One copy holds the name, and the next takes it when that one goes. */
export function addCommand(ctx: Context, atWork: (agent: object) => Copy | 'older'): void {
  const command = {
    name: 'retries',
    description: '查看失败原因和重试状态，或设置等待时间 · See why a task failed, check retries, or set the waits',
    input: { hint: '分钟数，可不填 · minutes, optional' },
    handler({ agent, rawInput = '' }: { agent: object, rawInput?: string }): Answer {
      const asked = askedIn(ctx, atWork(agent), agent)
      return rawInput.trim() === '' ? report(asked) : setPatience(asked, rawInput)
    },
  }
  ctx.inject(['commands'], (inner: any) => {
    let held: unknown
    const take = () => { held ??= maybe(() => inner.effect(() => inner.commands.register(command))) }
    take()
    inner.on('commands/change', () => queueMicrotask(take), { global: true })
  })
}
