// /retries alone: says why the last task failed, and how retries stand.

import { causeIn } from './causes.ts'
import type { Answer, Asked } from './command-asked.ts'
import { upgradeLine, waitsLine } from './command-patience.ts'
import type { Copy } from './copies.ts'
import { hasRetry } from './llm-retry.ts'
import { maybe } from './maybe.ts'
import { patienceFile, patienceOf } from './patience.ts'

/** Returns what a copy's missing layers would do. Most show only once a request has come and gone. */
function missingLayers({ ctx, events = [], say }: Asked, { seen }: Copy): string[] {
  const since = events.filter(({ time }) => time > seen.since).map(({ type }) => type)
  const begun = since.indexOf('step/start')
  const tried = begun >= 0 && ['assistant/message', 'llm/retry'].some(type => since.includes(type, begun))
  return [
    tried && !seen.guard && say('checks of replies, half an emoji', '检查回复、修复残缺的表情符号'),
    tried && !seen.wire && say('Retry-After', '按提供方要求的时间等待'),
    tried && !seen.stream && say('summaries', '重试摘要'),
    (seen.noTimeout || (tried && !(seen.stream && seen.guard))) && say('hung streams', '重试卡住的连接'),
    patienceFile(ctx) === undefined && say('patience', '耐心等待'),
  ].filter(name => name !== false)
}

export function report(asked: Asked): Answer {
  const { ctx, copy, events, say } = asked
  const cause = maybe(() => causeIn(events ?? []))
  const why = cause ? [say(cause.en, cause.zh)] : []
  if (!hasRetry(ctx)) {
    const lines = [
      say('Retries are off: llm-retry, a part of DSH, is not running.', '重试未生效：DSH 自带的 llm-retry 没有运行。'),
      ...why,
      say('Enable llm-retry in DSH\'s settings, with no config, and restart DSH. dsh-retry-five status names the file.',
        '请在 DSH 的配置中启用 llm-retry 并删去它的 config，然后重启 DSH。dsh-retry-five status 会指出是哪个文件。'),
    ]
    return { kind: 'error', text: lines.join('\n') }
  }

  const lines = [
    ...why,
    say('Retries are on: at most 5 for each request.', '重试已生效：每个请求最多重试 5 次。'),
    copy === 'older' ? upgradeLine(say) : waitsLine(say, patienceOf(ctx)),
  ]
  const missing = copy === 'older' ? [] : missingLayers(asked, copy)
  if (missing.length > 0) {
    lines.push(say(`Not covered on this DSH: ${missing.join(', ')}.`, `此版本 DSH 上不可用：${missing.join('、')}。`))
  }
  if (events) {
    const retries = events.filter(({ type }) => type === 'llm/retry').length
    // A summary's retries are in no log.
    const summarised = events.some(({ type }) => type === 'compaction/end')
    const but = summarised ? say(', summaries aside', '（不含摘要的重试）') : ''
    lines.push(say(`Retries in this conversation: ${retries}${but}.`, `本会话已重试 ${retries} 次${but}。`))
  }
  return { kind: 'success', text: lines.join('\n') }
}
