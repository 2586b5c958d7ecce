package guide

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"dsh-retry-five/internal/visible"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// A target is an install, as it was when the guide looked.
type target struct {
	root string
	// report is nil if neither way serves the install.
	report *patcher.Report
	// obstacle is why its files cannot be read, if so.
	obstacle error
	// patient reports whether its home holds a patience file.
	patient bool
}

func (g *guide) look(root string) *target {
	t := &target{root: root}
	t.report, t.obstacle = patcher.StatusWith(root, g.options)
	if patcher.PluginSolves(t.obstacle) {
		var err error
		if t.report, err = patcher.StatusWith(root, g.by(patcher.Plugin)); err != nil {
			t.report = &patcher.Report{} // the plugin's own screen asks what is missing
		}
	}
	if setting, err := patcher.Patience(root, g.options); err == nil {
		t.patient = setting.Exists
	}
	return t
}

func (g *guide) by(route patcher.Route) patcher.Options {
	opts := g.options
	opts.Route = route
	return opts
}

// is reports whether the install's retries are in one of the states.
func (t *target) is(states ...patcher.RetryState) bool {
	return t.report.Retries != nil && slices.Contains(states, t.report.Retries.State)
}

// off reports whether retries have yet to be set up.
func (t *target) off() bool {
	return t.report.Retries == nil || t.is(patcher.RetriesOff, patcher.RetriesNoFit, patcher.RetriesBlocked) || t.onlyIdlePackage()
}

// onlyIdlePackage reports whether all that there is, is a package that no profile has switched on.
func (t *target) onlyIdlePackage() bool {
	return !t.patched() && !t.plugged() && len(t.report.Packages) > 0 && len(profilesOn(t.report)) == 0
}

// patched reports whether any of a patch is in the install's files.
func (t *target) patched() bool { return t.report.HoldsPatch }

// plugged reports whether any of the plugin is in its home.
func (t *target) plugged() bool { return hasPlugin(t.report) }

func hasPlugin(r *patcher.Report) bool {
	return r.Plugin != nil && r.Plugin.State != patcher.PluginAbsent
}

// pluginCurrent reports whether the home holds the whole of this program's plugin.
func (t *target) pluginCurrent() bool {
	return t.report.Plugin != nil && t.report.Plugin.State == patcher.PluginInstalled
}

// profilesOn names the profiles in which the package is switched on.
func profilesOn(r *patcher.Report) (names []string) {
	for _, p := range r.Packages {
		if p.On {
			names = append(names, strconv.Quote(p.Profile))
		}
	}
	return names
}

// copies returns what the report says of the plugin and the package, beside its verdict.
func (t *target) copies() (lines []msg.Text) {
	if t.report == nil || t.report.Retries == nil {
		return nil
	}
	for _, note := range t.report.Notes {
		if !note.IsVerdict && note.About != "" && note.About != patcher.ByPatch && note.About != t.report.Retries.By {
			lines = append(lines, note.Fact)
		}
	}
	return lines
}

func (t *target) name() msg.Text {
	name := "DSH"
	if r := t.report; r != nil && r.DesktopVersion != "" {
		name = "DSH Desktop " + r.DesktopVersion
	} else if r != nil && r.HarnessVersion != "" {
		name = "DSH " + r.HarnessVersion
	}
	return msg.Text{EN: name, ZH: name}
}

func (t *target) place() msg.Text { return msg.T("%s", "%s", visible.Line(t.root)) }

func (t *target) state() msg.Text {
	switch {
	case t.report == nil:
		return msg.T("cannot be read", "无法读取")
	case t.report.Retries == nil:
		return msg.T("only the plugin can serve it", "只能使用插件")
	}
	return t.report.Retries.Summary
}

// dropped returns the path that a terminal typed for a dragged folder. On macOS
// and Linux it is spelled for a shell.
func dropped(text string) string {
	if _, err := os.Stat(text); err == nil || runtime.GOOS == "windows" || !filepath.IsAbs(strings.TrimPrefix(text, "'")) {
		return text
	}
	return regexp.MustCompile(`'([^']*)'|\\(.)`).ReplaceAllString(text, "$1$2")
}
