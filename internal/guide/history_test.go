//go:build unix

package guide_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
)

func TestHistory(t *testing.T) {
	c := newComputer(t)
	c.install("dsh", fixtures.Sample{Layout: fixtures.NPM})
	folder := filepath.Join(c.home, "dsh-home", "sessions", "group", "id")
	log := fmt.Sprintf(`{"type":"session","version":4}
{"type":"request/context","data":{"provider":"two\n  lines\u001b"}}
{"type":"turn/end","time":%d,"data":{"reason":{"kind":"error","error":{"code":"AUTH"}}}}
`, time.Now().UnixMilli())
	fixtures.Check(c, cmp.Or(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "session.v4.jsonl"), []byte(log), 0o644)))
	term := c.guide()
	answer(term, "3", "3 See what retries did")
	term.Expect("1 was lost.", `two\n lines\x1b AUTH`, "may be off", "Press Enter to go back.")
	term.Type(enter)
	answer(term, "q", "1 Turn retries on")
	if screen := term.Exit(0); strings.Contains(screen, "dsh-retry-five status") {
		t.Errorf("the guide names a command:\n%s", screen)
	}
}

func TestACheckTellsOfATaskThatWasNotRetried(t *testing.T) {
	c := newComputer(t)
	c.both()
	const log = "sessions/group/id/session.v4.jsonl"
	later := time.Now().Add(time.Second) // than the patch
	c.write(log, fmt.Sprintf(`{"type":"session","version":4}
{"type":"turn/end","time":%d,"data":{"reason":{"kind":"error","error":{"code":"AUTH","status":401}}}}
`, later.UnixMilli()))
	fixtures.Check(c, os.Chtimes(filepath.Join(c.home, "dsh-home", log), later, later))
	term := c.guide()
	answer(term, "", "1 Check")
	term.Expect("Closing report", "Restart if DSH is running", "Not verified", "with no retry of ours", "/retries")
	term.Exit(0)
}
