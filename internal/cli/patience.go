package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// checkPatience takes MINUTES off the paths, if it is there.
func checkPatience(in *invocation) error {
	// The shell makes two words of "10 分钟".
	for words := min(len(in.paths), 2); words > 0; words-- {
		if minutes, ok := patcher.ParseMinutes(strings.Join(in.paths[:words], " ")); ok && !slices.Contains(in.paths[:words], "") {
			typed := strings.Join(in.paths, " ")
			in.minutes = &minutes
			in.setPaths(in.paths[words:])
			if len(in.paths) == 1 && !mayBePath(in.path) { // as in "2 hours"
				return errMinutes(typed)
			}
			return nil
		}
	}
	if len(in.paths) == 0 || len(in.paths) == 1 && mayBePath(in.path) {
		return nil
	}
	return errMinutes(in.path)
}

// mayBePath tells ROOT from mistyped minutes, such as "1h" or "ten".
func mayBePath(word string) bool {
	_, err := os.Stat(word)
	return err == nil || strings.ContainsAny(word, `/\`) || inChineseQuotes.MatchString(word)
}

func errMinutes(typed string) error {
	return msg.Refuse("usage",
		msg.T("%q is not a whole number of minutes from 0 to %d", "%q 不是 0 到 %d 之间的整数分钟", typed, patcher.MaxPatience),
		msg.T(`give the minutes, as in "dsh-retry-five patience %dmin", and then any path; 0 goes back to the default waits`,
			"请先给出分钟数（例如“dsh-retry-five patience %dmin”），需要时再加路径；0 表示恢复默认", patcher.SuggestedPatience))
}

func runPatience(ctx context.Context, in *invocation) (r result, err error) {
	if in.minutes == nil {
		r.Patience, err = patcher.Patience(in.path, in.options)
	} else {
		r.Patience, err = patcher.SetPatience(ctx, in.path, *in.minutes, in.options)
	}
	return r, err
}

func (p *printer) patience(in *invocation, r result) {
	for _, line := range r.Patience.Lines() {
		p.line(line)
	}
	for _, note := range r.Patience.Notes {
		p.line(msg.T("Note: %s", "注意：%s", note.Text))
	}
	switch {
	case in.minutes == nil:
		p.line(msg.T(`To change it, give the minutes, as in "dsh-retry-five patience %dmin". 0 is the default.`,
			"如需更改，请给出分钟数，例如“dsh-retry-five patience %dmin”；0 表示恢复默认。", patcher.SuggestedPatience))
	case r.Patience.Changed && !slices.ContainsFunc(r.Patience.Notes, hinders):
		p.line(msg.T("This holds from the next failure on. DSH needs no restart.", "从下一次失败起生效，无需重启 DSH。"))
	}
}

// hinders reports whether a note says that the setting may have no effect.
func hinders(note patcher.Note) bool { return note.Code != "provider-slower" }
