// A plugin that types each command named like /retries, and writes the answers to a file. It does so before the
// first request or, if it is to be late, in the first wait.

import { writeFileSync } from 'node:fs'

export const inject = ['commands']

export function apply(ctx, { late }) {
  async function ask(agent, signal) {
    const answers = []
    for (const { name } of ctx.commands.list(agent).filter(({ name }) => name.includes('retries'))) {
      answers.push((await ctx.commands.execute(agent, `/${name}`, [], signal)).result)
    }
    writeFileSync('retries.json', JSON.stringify(answers))
  }
  ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
    if (!late) await ask(agent, signal)
    else ctx.on('session/event', (_session, { type, data }) => {
      if (type === 'llm/retry' && data.retry === 1) setImmediate(ask, agent, signal)
    }, { global: true })
    return next()
  }, { global: true })
}
