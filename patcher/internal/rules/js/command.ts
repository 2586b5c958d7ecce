// The chat command /retries. DSH does not tell a plugin the page's language, so
// each line is in Chinese and English. DSH logs the answer, so it holds no path
// and no failure's text.

import type { Copy } from './copies.ts'
import type { Context, LogEvent } from './dsh.ts'
import { hasRetry } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { patienceFile, patienceOf } from './patience.ts'
import { peek } from './private.ts'
import { waitMs } from './waits.ts'

type Answer = { kind: 'success' | 'error', text: string }

/** What each layer does, for whoever lacks it. */
const layerNames = {
  guard: ['检查回复、修复半个表情符号', 'checks of replies, half an emoji'],
  wire: ['读取 Retry-After', 'Retry-After'],
  summary: ['重试摘要', 'summaries'],
  hang: ['卡住的连接', 'hung streams'],
  patience: ['耐心等待', 'patience'],
} as const

/** Returns the layers that a copy lacks. Most show only once a request has come and gone. */
function missingLayers(ctx: Context, { seen }: Copy, events: readonly LogEvent[]) {
  const since = events.filter(({ time }) => time > seen.since).map(({ type }) => type)
  const begun = since.indexOf('step/start')
  const tried = begun >= 0 && ['assistant/message', 'llm/retry'].some(type => since.includes(type, begun))
  const lacks = {
    guard: tried && !seen.guard,
    wire: tried && !seen.wire,
    summary: tried && !seen.stream,
    hang: seen.noTimeout || (tried && !(seen.stream && seen.guard)),
    patience: patienceFile(ctx) === undefined,
  }
  return Object.entries(layerNames).flatMap(([layer, names]) => lacks[layer as keyof typeof lacks] ? [names] : [])
}

function waitsLine(patienceMinutes: number): string {
  const seconds = [1, 2, 3, 4, 5].map(number => waitMs({ number, patienceMinutes }) / 1000)
  const zh = `等待 ${seconds.join('、')} 秒`, en = `Waits: ${seconds.join(', ')} s`
  return patienceMinutes > 0
    ? `${zh}，可撑过约 ${patienceMinutes} 分钟的故障。${en}, for an outage of about ${patienceMinutes} min.`
    : `${zh}。输入 /retries 10 可撑过 10 分钟的故障。${en}. Type /retries 10 to outlast an outage of 10 minutes.`
}

/** Says how retries stand. The chat shows only the start until it is unfolded. */
function report(ctx: Context, copy: Copy | 'older', agent: object): Answer {
  if (!hasRetry(ctx)) {
    return { kind: 'error', text: [
      '重试未生效：llm-retry 没有运行。Retries are off: llm-retry is not running.',
      '请在 DSH 的配置中启用 llm-retry 并删去它的 config，然后重启 DSH。dsh-retry-five status 会指出是哪个文件。',
      'Enable llm-retry in DSH\'s settings, with no config, and restart DSH. dsh-retry-five status names the file.',
    ].join('\n') }
  }
  const lines = ['重试已生效：最多 5 次。Retries are on: at most 5.']
  if (copy === 'older') {
    lines.push('起作用的是较旧的副本，只等约 16 秒，请用新版 dsh-retry-five 升级它。'
      + 'An older copy is at work, and waits only about 16 s. Upgrade it with the new dsh-retry-five.')
  } else {
    lines.push(waitsLine(patienceOf(ctx)))
  }

  const events = maybe(() => [...peek.events(agent)])
  const missing = copy === 'older' ? [] : missingLayers(ctx, copy, events ?? [])
  if (missing.length > 0) {
    lines.push(`此版本 DSH 上不可用：${missing.map(([zh]) => zh).join('、')}。Not covered on this DSH: ${missing.map(([, en]) => en).join(', ')}.`)
  }
  if (events) {
    const retries = events.filter(({ type }) => type === 'llm/retry').length
    lines.push(`本会话已重试 ${retries} 次。Retries in this conversation: ${retries}.`)
    const { kind, error } = events.findLast(({ type }) => type === 'turn/start' || type === 'turn/end')?.data.reason ?? {}
    if (kind === 'error' && !/^(CONTEXT_WINDOW_EXCEEDED|CONTENT_REFUSED)$/.test(error?.code)) {
      lines.push('上一个任务失败了。原因消除后，输入“继续”即可接着做。The last task failed. Once the cause has passed, type "continue" to go on from there.')
    }
  }
  return { kind: 'success', text: lines.join('\n') }
}

/** Sets the patience from what the user typed, or with 0 removes it. */
function setPatience(ctx: Context, copy: Copy | 'older', typed: string): Answer {
  const minutes = Number(/^(\d+)\s*(m|min|分钟?)?$/i.exec(typed.normalize('NFKC'))?.[1])
  if (!(minutes <= 120)) {
    return { kind: 'error', text: '请输入 0 到 120 的分钟数，如 /retries 10。Give minutes from 0 to 120, such as /retries 10.' }
  }
  const file = patienceFile(ctx)
  if (file === undefined) return { kind: 'error', text: '此版本 DSH 上无法设置等待时间。Patience cannot be set on this DSH.' }
  const fs = process.getBuiltinModule('node:fs')
  try {
    if (minutes === 0) fs.rmSync(file, { force: true })
    else fs.writeFileSync(file, `{ "patienceMinutes": ${minutes} }\n`)
  } catch {
    return { kind: 'error', text: '未能保存：DSH 数据目录中的 retry-five.json 无法写入。Not saved: retry-five.json in DSH\'s home cannot be written.' }
  }
  if (minutes > 0 && !hasRetry(ctx)) {
    return { kind: 'error', text: '已保存，但重试未生效，输入 /retries 查看原因。Saved, but retries are off. Type /retries to see why.' }
  }
  if (minutes > 0 && copy === 'older') {
    return { kind: 'error', text: '已保存，但起作用的副本太旧，不会照办。Saved, but the copy at work is too old to obey.\n'
      + '请用新版 dsh-retry-five 升级它。Upgrade it with the new dsh-retry-five.' }
  }
  const done = minutes > 0 ? `已设为 ${minutes} 分钟。Patience is now ${minutes} min.` : '已恢复默认等待。The default waits are back.'
  return { kind: 'success', text: `${done}\n${waitsLine(minutes)}` }
}

/** Adds the command wherever DSH has commands. Of several copies one holds the name, and the next takes it when that one goes. */
export function addCommand(ctx: Context, atWork: (agent: object) => Copy | 'older'): void {
  const command = {
    name: 'retries',
    description: '查看重试是否生效，或设置等待分钟数 · See whether retries work, or set the minutes to wait',
    input: { hint: '分钟数，可不填 · minutes, optional' },
    handler({ agent, rawInput = '' }: { agent: object, rawInput?: string }): Answer {
      const typed = rawInput.trim()
      return typed === '' ? report(ctx, atWork(agent), agent) : setPatience(ctx, atWork(agent), typed)
    },
  }
  ctx.inject(['commands'], (inner: any) => {
    let held: unknown
    const take = () => { held ??= maybe(() => inner.effect(() => inner.commands.register(command))) }
    take()
    inner.on('commands/change', () => queueMicrotask(take), { global: true })
  })
}
