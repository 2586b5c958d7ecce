package cli

import (
	"context"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

var (
	inMinutes  = regexp.MustCompile(`^(\d+) ?([mM]|分钟)?$`)
	minuteUnit = regexp.MustCompile(`^([mM]|分钟)$`)
)

// checkPatience takes MINUTES off the paths, if it is there.
func checkPatience(in *invocation) error {
	if len(in.paths) == 0 {
		return nil
	}
	// A Chinese input method may type full-width digits, letters and spaces.
	number, rest := inMinutes.FindStringSubmatch(width.Fold.String(in.path)), in.paths[1:]
	if number == nil {
		if len(rest) == 0 && mayBePath(in.path) {
			return nil
		}
		return errMinutes(in.path)
	}
	minutes, err := strconv.Atoi(number[1])
	if err != nil || minutes > patcher.MaxPatience {
		return errMinutes(in.path)
	}
	if len(rest) > 0 && minuteUnit.MatchString(width.Fold.String(rest[0])) {
		rest = rest[1:]
	}
	in.minutes = &minutes
	in.setPaths(rest)
	return nil
}

// mayBePath tells a lone ROOT from mistyped minutes, such as "1h" or "ten".
func mayBePath(word string) bool {
	_, err := os.Stat(word)
	return err == nil || strings.ContainsAny(word, `/\`) || inChineseQuotes.MatchString(word)
}

func errMinutes(typed string) error {
	return msg.Refuse("usage",
		msg.T("%q is not a whole number of minutes from 0 to %d", "%q 不是 0 到 %d 之间的整数分钟", typed, patcher.MaxPatience),
		msg.T(`give the minutes first, as in "dsh-retry-five patience %d", and then any path; 0 goes back to the default waits`,
			"请先给出分钟数（例如“dsh-retry-five patience %d”），需要时再加路径；0 表示恢复默认", patcher.SuggestedPatience))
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
		p.line(msg.T(`To change it, give the minutes, as in "dsh-retry-five patience %d". 0 is the default.`,
			"如需更改，请给出分钟数，例如“dsh-retry-five patience %d”；0 表示恢复默认。", patcher.SuggestedPatience))
	case r.Patience.Changed && len(r.Patience.Notes) == 0:
		p.line(msg.T("This holds from the next failure on. DSH needs no restart.", "从下一次失败起生效，无需重启 DSH。"))
	}
}
