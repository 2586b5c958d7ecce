// Does on the Plugins page what the README tells a user to do.
import assert from 'node:assert/strict'
import { open, page, photograph, press, say } from './web.mjs'

/** Says a step's name in the one conversation, waits until the turn has failed, and goes to the Plugins page. */
async function fail(steps, turn) {
  const failures = page.getByText('本轮运行失败')
  if (turn > 0) {
    await page.getByRole('treeitem', { name: steps[0] }).last().click()
    await failures.nth(turn - 1).waitFor()
  }
  await say(steps[turn])
  await failures.nth(turn).waitFor()
  await press('插件')
}

/** Waits until DSH has finished switching the package. */
const switched = checked => page.getByRole('switch', { name: '启用 上游错误重试', checked, disabled: false }).waitFor()

/** Wants the card to show its texts and our icon, and takes its picture, with the heading above it. */
async function seeCard(title, description, file) {
  const card = page.getByRole('listitem').filter({ hasText: title })
  await card.getByText(description).waitFor()
  await card.getByRole('switch', { checked: true }).waitFor()
  const icon = await card.locator('img').evaluate(async image => (await fetch(image.src)).text())
  assert.match(icon, /#0f8a6c/)
  await photograph(card, file, { top: 44, side: 16, bottom: 12 })
}

export default async function ({ tgz, steps }) {
  await fail(steps, 0)

  await press('添加插件')
  await page.getByRole('textbox', { name: '包名或地址' }).fill(tgz)
  await press('安装')
  await press('立即启用')
  await switched(true)
  await fail(steps, 1)
  await seeCard('上游错误重试', /5 次.*\/retries/, 'card.zh-CN.png')

  for (const [turn, on] of [[2, false], [3, true]]) {
    await page.getByRole('switch', { name: '启用 上游错误重试' }).click()
    await switched(on)
    await fail(steps, turn)
  }

  await open('en-US')
  await press('Plugins')
  await seeCard('Retry Five', / 5 .*\/retries/, 'card.png')
}
