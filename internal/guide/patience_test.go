//go:build unix

package guide_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/stored"
)

const spread = "Spread the 5 retries over 10 minutes?"

// waits checks the patience file, which "" wants to be missing.
func (c *computer) waits(minutes string) {
	c.Helper()
	text, err := os.ReadFile(filepath.Join(c.home, "dsh-home", "retry-five.json"))
	if minutes == "" && !os.IsNotExist(err) || minutes != "" && string(text) != `{ "patienceMinutes": `+minutes+" }\n" {
		c.Errorf("want a patience of %q minutes, got %q, %v", minutes, text, err)
	}
}

func TestPatienceIsOfferedAndUndone(t *testing.T) {
	c := newComputer(t)
	root, _ := c.both()
	term := c.guide()
	answer(term, "4", "4 Wait longer during an outage")
	answer(term, "", "about 16 seconds", "1 10 minutes (suggested)", "every provider")
	term.Expect("1 min, 3 min, 6 min", "-----", "Patience is set to 10 minutes")
	term.Exit(0)
	c.waits("10")

	term = c.guide()
	answer(term, "4")
	answer(term, "2", "set to 10 minutes", "2 Another number", "3 The default waits")
	term.Expect("from 1 to 120:")
	term.Type("1h" + enter)
	term.Expect("a whole number", "from 1 to 120:")
	term.Type("３０分钟" + enter)
	term.Exit(0)
	c.waits("30")

	term = c.guide()
	answer(term, "2", "2 Undo", "longer waits is removed")
	term.Expect("Undone")
	term.Exit(0)
	c.holds(root, false, false)
	c.waits("")
}

func TestUndoRemovesAPatienceThatIsLeftAlone(t *testing.T) {
	c := newComputer(t)
	c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	c.write("retry-five.json", "damaged")
	term := c.guide()
	answer(term, "3", "3 Undo: go back to the default waits")
	term.Expect("Undone")
	term.Exit(0)
	c.waits("")
}

func TestPatienceSaysThatAnOlderCopyIgnoresIt(t *testing.T) {
	c := newComputer(t)
	root := c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	c.write("profiles/web/package.json", "{}")
	fixtures.Check(c, stored.Third.Plugin(filepath.Join(c.home, "dsh-home")))
	out, err := c.command("patience", "10", root).Output()
	if err != nil || !strings.Contains(string(out), "has no effect, since the plugin") || strings.Contains(string(out), "no restart") {
		t.Errorf("patience says %v:\n%s", err, out)
	}
	term := c.guide()
	answer(term, "5", "5 Wait longer")
	answer(term, "q", "has no effect, since the plugin")
	term.Exit(0)
}

func TestPatienceMakesUpForALargerCount(t *testing.T) {
	const rows = `- id: llm-pi-ai
  config:
    providers:
      relay: { retryPolicy: { mode: normal, maxRetries: 10 } }
`
	for name, keys := range map[string]struct{ atPlugin, atPatience, minutes string }{
		"Enter":              {"", "", "10"},
		"without the plugin": {"2", "", "10"},
		"no":                 {"", "2", ""},
		"having quit":        {"q", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := newComputer(t)
			c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
			c.write("profiles/web/package.json", "{}")
			c.write("cordis.patch.yml", rows)
			term := c.guide()
			answer(term, "")
			answer(term, keys.atPlugin, keep)
			term.Expect("more than 5 retries: relay")
			if keys.atPlugin != "q" {
				answer(term, keys.atPatience, spread, "1 Yes", "applies to every provider")
			}
			term.Expect("Closing report", "Waits", cmp.Or(keys.minutes, "16"), "Test", done)
			term.Exit(0)
			c.waits(keys.minutes)

			if keys.minutes != "" { // A check asks no second time.
				term = c.guide()
				answer(term, "", "1 Check")
				term.Exit(0)
			}
		})
	}
}
