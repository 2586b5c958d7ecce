// Asks /retries why each of four tasks has died. Those that wait do so side by side.
import assert from 'node:assert/strict'
import { ask, open, page, photograph, say } from './web.mjs'

const shown = text => page.getByText(text).filter({ visible: true })
const reopen = task => page.getByRole('treeitem', { name: task }).click()

async function begin(task) {
  await page.getByRole('button', { name: '新建会话' }).first().click()
  await page.getByRole('textbox', { name: '描述你想要构建的内容' }).waitFor()
  await say(task)
  await page.getByRole('treeitem', { name: task }).waitFor()
}

/** Waits for what the help page says the chat shows, and wants the first line of /retries to be readable unfolded. */
async function diagnose(symptom, line) {
  await shown(symptom).last().waitFor()
  await say('/retries')
  const answer = page.getByRole('button', { name: /Retries are on|重试已生效/ })
  const folded = answer.getByText(/Retries are on|重试已生效/).first()
  assert.equal((await folded.textContent()).split('\n')[0], line)
  const end = await folded.evaluate((element, length) => {
    const range = document.createRange()
    range.selectNodeContents(element)
    range.setEnd(element.firstChild, length)
    return range.getBoundingClientRect().right
  }, line.length)
  const { x, width } = await answer.boundingBox()
  assert.ok(x < end && end < x + width, `the first line ends at ${end}, in a row from ${x} to ${x + width}`)
  return answer
}

/** Unfolds the answer, and takes a picture of the conversation from its task on. */
async function photographFrom(task, answer, file) {
  await answer.click()
  await shown(/Retries in this conversation: 5|本会话已重试 5 次/).last().waitFor()
  const card = answer.locator('../..')
  const [first, last] = [await shown(task).last().boundingBox(), await card.boundingBox()]
  await photograph(card, file, { top: last.y - first.y + 24, side: 16, bottom: 12 })
}

export default async function ({ tasks }) {
  await reopen(tasks.mute)
  await diagnose('已完成', '模型没有给出回答：输入“继续”，或换一个模型。')

  await begin(tasks.overflow)
  await shown('已完成，用时').waitFor()
  await say('再加上上周的')
  await begin(tasks.balance)
  await begin(tasks.outage)

  await reopen(tasks.overflow)
  await diagnose('CONTEXT_WINDOW_EXCEEDED', '压缩会话时提供方出了故障：稍后输入“继续”，不必新建会话。')
  await ask('继续', '整理好了')

  await reopen(tasks.balance)
  const spent = await diagnose('本轮运行失败API 密钥无效', '余额或额度已用完：充值后输入“继续”。')
  await photographFrom(tasks.balance, spent, 'retries.zh-CN.png')

  await open('en-US')
  await reopen(tasks.outage)
  const down = await diagnose('This turn failed502', 'The provider or the network was down: type "continue" later.')
  await photographFrom(tasks.outage, down, 'retries.png')
}
