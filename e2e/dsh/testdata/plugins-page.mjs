// Does in "dsh web" what the README tells a user to do. browser_test.go counts the requests.
import assert from 'node:assert/strict'
import { chromium } from 'playwright-core'

const [executablePath, address, tgz, pictures, ...steps] = process.argv.slice(1)
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
})
let page

async function open(locale) {
  await page?.close()
  page = await browser.newPage({ locale, viewport: { width: 1100, height: 1100 }, deviceScaleFactor: 2 })
  page.setDefaultTimeout(120_000)
  await page.goto(address)
}

const press = name => page.getByRole('button', { name, exact: true }).click()

let turns = 0

/** Says the next step's name in the one conversation, waits until the turn has failed, and goes to the Plugins page. */
async function say() {
  const failures = page.getByText('本轮运行失败')
  if (turns > 0) {
    await page.getByRole('treeitem', { name: steps[0] }).last().click()
    await failures.nth(turns - 1).waitFor()
  }
  await page.getByRole('button', { name: '打开右侧边栏' }).waitFor() // Until then, what is typed may be lost.
  await page.getByRole('textbox', { name: '调用指令' }).fill(steps[turns])
  await press('发送消息')
  await failures.nth(turns++).waitFor()
  await press('插件')
}

/** Waits until DSH has finished switching the package. */
const switched = checked => page.getByRole('switch', { name: '启用 上游错误重试', checked, disabled: false }).waitFor()

/** Wants the card to show its texts and our icon, and takes its picture. */
async function seeCard(title, description, file) {
  const card = page.getByRole('listitem').filter({ hasText: title })
  await card.getByText(description).waitFor()
  await card.getByRole('switch', { checked: true }).waitFor()
  const icon = await card.locator('img').evaluate(async image => (await fetch(image.src)).text())
  assert.match(icon, /#0f8a6c/)
  await card.scrollIntoViewIfNeeded()
  await page.mouse.move(0, 0)
  const { x, y, width, height } = await card.boundingBox()
  const clip = { x: x - 16, y: y - 44, width: width + 32, height: height + 56 } // with the heading above it
  await page.screenshot({ path: `${pictures}/${file}`, clip, animations: 'disabled' })
}

try {
  await open('zh-CN')
  await press('继续')
  await say()

  await press('添加插件')
  await page.getByRole('textbox', { name: '包名或地址' }).fill(tgz)
  await press('安装')
  await press('立即启用')
  await switched(true)
  await say()
  await seeCard('上游错误重试', '最多 5 次', 'card.zh-CN.png')

  for (const on of [false, true]) {
    await page.getByRole('switch', { name: '启用 上游错误重试' }).click()
    await switched(on)
    await say()
  }

  await open('en-US')
  await press('Plugins')
  await seeCard('Retry Five', 'at most 5 times', 'card.png')
} catch (error) {
  console.error(await page.locator('body').ariaSnapshot())
  throw error
} finally {
  await browser.close()
}
