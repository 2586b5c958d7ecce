package verdict

import (
	"fmt"
	"path"

	"dsh-retry-five/patcher/internal/patience"
	"dsh-retry-five/patcher/internal/support"
	"dsh-retry-five/patcher/msg"
)

var setPatience = support.Command(fmt.Sprintf("patience %dmin", patience.Suggested))

// PatienceUnusable is the note on a patience file that has no effect. label names its home.
func PatienceUnusable(label string, file patience.State) Note {
	return unusable(label, file).note(false)
}

func unusable(label string, file patience.State) row {
	return row{
		code: "patience-unusable", fits: file.Unusable != msg.Text{},
		cause: msg.T("%s has no effect: %s", "%s 不起作用：%s", path.Join(label, patience.File), file.Unusable),
		next:  msg.T("To write it anew, run %s.", "如需重写该文件，请运行%s。", setPatience),
	}
}

// ProviderSlower is the note on providers whose own backoff is longer than ours.
func ProviderSlower(names []string) Note {
	return row{code: "provider-slower", cause: slower(names)}.note(false)
}

func slower(names []string) msg.Text {
	return msg.T("a wait can be longer for a provider that you gave a longer backoff: %s",
		"以下提供方自设了更长的“backoff”，可能等得更久：%s", list(names))
}

// waits says in a clause how long an outage is bridged with so many minutes of patience.
func (f Facts) waits(minutes int) msg.Text {
	if f.Home.Slower == nil {
		return patience.Outlast(minutes)
	}
	return msg.T("%s; %s", "%s；%s", patience.Outlast(minutes), slower(f.Home.Slower))
}

// aboutWaits has the rows on what bears on the length of the waits.
func (f Facts) aboutWaits(lead Copy, r *Verdict) []row {
	// Whoever has just taken the last copy out has no use for these.
	if f.Changed && r.State == Off {
		return nil
	}
	older := map[Copy]struct{ name, renew msg.Text }{
		ByPatch:   {msg.T("patch", "补丁"), runApply},
		ByPlugin:  {msg.T("plugin", "插件"), addPlugin},
		ByPackage: {msg.T("plugin", "插件"), reinstallPackage},
	}[lead]

	return []row{unusable(f.Home.Label, f.Home.Patience), {
		code: "patience-ignored", fits: r.PatienceIgnored,
		cause: msg.T("%s has no effect, since the %s is an older one that does not read it",
			"%s 不起作用，因为现在的%s是旧版，不会读取它", path.Join(f.Home.Label, patience.File), older.name),
		next: older.renew,
	}, {
		code: "provider-capped", fits: r.CappedProviders != nil,
		cause: msg.T("the provider %s is set to retry more than 5 times, but with dsh-retry-five every provider gets 5 retries",
			"提供方 %s 设置的重试次数超过 5 次，但使用 dsh-retry-five 后，每个提供方都只重试 5 次", list(r.CappedProviders)),
		next: either(f.Home.Patience.Minutes > 0, msg.Text{},
			msg.T("To outlast a long outage all the same, run %s. That applies to every provider.",
				"如果仍想撑过较长的故障，请运行%s，它对所有提供方都适用。", setPatience)),
	}}
}
