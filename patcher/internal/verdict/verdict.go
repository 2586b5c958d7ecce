// Package verdict says whether retries are in force, and what to do next. It
// goes by the states that packages app and home have read, and never writes.
package verdict

import (
	"slices"

	"dsh-retry-five/patcher/internal/install"
	"dsh-retry-five/patcher/msg"
)

// A Verdict is a [dsh-retry-five/patcher.Retries], which describes the fields, with its notes.
type Verdict struct {
	InForce, Untested bool
	State             State
	By                Copy
	Summary, Next     msg.Text

	OtherPlugins []string
	Checked      msg.Text

	PatienceMinutes int
	PatienceIgnored bool
	Waits           msg.Text
	CappedProviders []string

	Notes []Note
	// AboutFiles reports whether the app's files are of interest. They are not
	// where the plugin or the package does it all.
	AboutFiles bool
}

// A Note is a [dsh-retry-five/patcher.Note].
type Note struct {
	Code       string
	Text, Fact msg.Text
	About      Copy
	IsVerdict  bool
}

// A Copy is one instance of our code.
type Copy string

// The copies, as in [dsh-retry-five/patcher.Provider].
const (
	ByPatch   Copy = "patch"
	ByPlugin  Copy = "plugin"
	ByPackage Copy = "package"
)

// A State says what stands between an install and its retries.
type State string

// The states, as in [dsh-retry-five/patcher.RetryState].
const (
	On         State = "on"
	Unsure     State = "unsure"
	Restart    State = "restart"
	Rebuild    State = "rebuild"
	Disabled   State = "disabled"
	Overridden State = "overridden"
	Stale      State = "stale"
	Off        State = "off"
	NoFit      State = "no-fit"
	Blocked    State = "blocked"
)

// Judge is the only code that says whether retries are in force. The verdict is
// the first row of the table that fits and has an answer, among those that are
// about the leading copy or about any. Each row that fits gives a note.
func (f Facts) Judge() *Verdict {
	lead := f.Lead()
	rows := slices.DeleteFunc(f.table(lead), func(r row) bool { return !r.fits })
	first := slices.IndexFunc(rows, func(r row) bool { return r.answer != 0 && (r.about == "" || r.about == lead) })
	v := rows[first]

	r := &Verdict{InForce: v.answer == yes, State: v.state, Summary: v.answer.because(v.cause), Next: v.next}
	r.AboutFiles = !f.Plugin && (f.Applying || f.App.Held != nil || lead == ByPatch)
	if r.InForce {
		r.By, r.Untested = lead, lead == ByPlugin && f.untested()
	}
	// The cause of a loss may have passed, so it has the first word, but not the answer.
	if lost := f.lost(lead, r.InForce); lost.fits {
		r.Notes = append(r.Notes, lost.note(true))
		r.Summary = msg.T("Retries should be in force, since %s. But %s.", "%s，重试本应生效。但%s。", v.cause, lost.cause)
		r.Next = sentences(v.next, lost.next)
	}
	// The home is mended before a copy is added: "[]" after the plugin's row would stop DSH.
	if i := slices.IndexFunc(rows, func(r row) bool { return r.about == "" && r.state == Disabled }); i > first && v.about != "" {
		r.Next = sentences(rows[i].next, v.next)
	}
	r.OtherPlugins, r.Checked = f.otherPlugins()
	r.PatienceMinutes, r.PatienceIgnored = f.patience(lead)
	r.Waits, r.CappedProviders = f.waits(r.PatienceMinutes), f.Home.Persistent

	for i, row := range slices.Concat(rows, f.remarks(lead, r), f.aboutWaits(lead, r)) {
		if row.fits && row.code != "" && (row.about != ByPatch || r.AboutFiles) {
			r.Notes = append(r.Notes, row.note(i == first))
		}
	}
	return r
}

func (f Facts) otherPlugins() (names []string, inWords msg.Text) {
	for _, n := range f.Home.Neighbours {
		if !n.Elsewhere && n.Kind != install.Shadow && !slices.Contains(names, n.Package) {
			names = append(names, n.Package)
		}
	}
	if names == nil {
		return nil, msg.T("none found, of the %d known retry plugins", "未发现（已检查 %d 个已知的重试插件）", install.KnownPlugins())
	}
	return names, list(names)
}
