package cli_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"dsh-retry-five/internal/fold"
)

// dated FILE... writes each HOURS(N) as the time of a log's event, N hours ago.
func dated(ts *testscript.TestScript, args []string) {
	hours, now := regexp.MustCompile(`HOURS\((-?\d+)\)`), time.Now()
	for _, name := range args {
		text := hours.ReplaceAllStringFunc(ts.ReadFile(name), func(match string) string {
			ago, _ := strconv.Atoi(hours.FindStringSubmatch(match)[1])
			return strconv.FormatInt(now.Add(-time.Duration(ago)*time.Hour).UnixMilli(), 10)
		})
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o644))
	}
}

// onescreen checks that the output and a prompt fit 80 columns and 24 lines.
func oneScreen(ts *testscript.TestScript, _ []string) {
	if lines := strings.Count(ts.ReadFile("stdout"), "\n") + 1; lines > 24 {
		ts.Fatalf("%d lines", lines)
	}
	for line := range strings.SplitSeq(ts.ReadFile("stdout"), "\n") {
		if columns := fold.Columns(line); columns > 80 {
			ts.Fatalf("%d columns: %s", columns, line)
		}
	}
}
