// /retries with minutes: sets the patience, or with 0 removes it.

import type { Answer, Asked, Say } from './command-asked.ts'
import { hasRetry } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { patienceFile } from './patience.ts'
import { waitMs } from './waits.ts'

/** Returns the minutes that a user has typed, from 0 to 120, or nothing if it is anything else. */
function minutesIn(typed: string): number | undefined {
  const minutes = Number(/^(\d+)\s*(m|min|分钟?)?$/i.exec(typed.normalize('NFKC').trim())?.[1])
  return minutes <= 120 ? minutes : undefined
}

/** Replaces the file in one step, so that a write which fails leaves the old setting. */
function save(file: string, minutes: number): void {
  const fs = process.getBuiltinModule('node:fs')
  if (minutes === 0) return fs.rmSync(file, { force: true })
  const staged = `${file}.${process.pid}.tmp`
  try {
    fs.writeFileSync(staged, `{ "patienceMinutes": ${minutes} }\n`, { flush: true })
    fs.renameSync(staged, file)
  } finally {
    maybe(() => fs.rmSync(staged, { force: true }))
  }
}

function inWords(say: Say, minutes: number): string {
  return say(minutes === 1 ? '1 minute' : `${minutes} minutes`, `${minutes} 分钟`)
}

/** Gives the five waits, and how to change them. */
export function waitsLine(say: Say, patienceMinutes: number): string {
  const seconds = [1, 2, 3, 4, 5].map(number => waitMs({ number, patienceMinutes }) / 1000)
  const waits = say(`Waits: ${seconds.join(', ')} s`, `依次等待 ${seconds.join('、')} 秒`)
  const outage = inWords(say, patienceMinutes)
  return patienceMinutes > 0
    ? say(`${waits}, for an outage of about ${outage}. Type /retries 0 to undo that.`,
      `${waits}，能撑过约 ${outage}的故障。输入 /retries 0 可恢复默认。`)
    : say(`${waits}. Type /retries 10min to outlast an outage of 10 minutes.`,
      `${waits}。输入 /retries 10分钟 可撑过 10 分钟的故障。`)
}

export function upgradeLine(say: Say): string {
  return say('An older patch or plugin is at work, and waits only about 16 s. Upgrade it with the new dsh-retry-five.',
    '正在起作用的补丁或插件是旧版，只等约 16 秒。请用新版 dsh-retry-five 升级它。')
}

export function setPatience({ ctx, copy, say }: Asked, typed: string): Answer {
  const error = (en: string, zh: string): Answer => ({ kind: 'error', text: say(en, zh) })
  const minutes = minutesIn(typed)
  if (minutes === undefined) {
    return error('Give minutes from 0 to 120, such as /retries 10min.',
      '请输入 0 到 120 的分钟数，如 /retries 10分钟。')
  }
  const file = patienceFile(ctx)
  if (file === undefined) return error('Patience cannot be set on this DSH.', '此版本 DSH 上无法设置耐心等待。')
  try {
    save(file, minutes)
  } catch {
    return error('Not saved: retry-five.json in DSH\'s home cannot be written. Is the disk full?',
      '未能保存：无法写入 DSH 数据目录中的 retry-five.json。请检查磁盘是否已满。')
  }
  if (minutes > 0 && !hasRetry(ctx)) {
    return error('Saved, but retries are off. Type /retries to see why.',
      '已保存，但重试未生效。输入 /retries 可查看原因。')
  }
  if (minutes > 0 && copy === 'older') {
    const unheeded = say('Saved, but the patch or plugin is too old to obey.',
      '已保存，但补丁或插件太旧，不支持这项设置。')
    return { kind: 'error', text: `${unheeded}\n${upgradeLine(say)}` }
  }
  const outage = inWords(say, minutes)
  const done = minutes > 0
    ? say(`Patience is now ${outage}, in all conversations. There are still 5 retries.`,
      `耐心等待已设为 ${outage}，对所有会话有效。重试仍是 5 次。`)
    : say('The default waits are back: about 16 seconds in all.', '已恢复默认的等待时间，共约 16 秒。')
  return { kind: 'success', text: `${done}\n${waitsLine(say, minutes)}` }
}
